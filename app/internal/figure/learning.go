package figure

import (
	"math"
	"slices"

	"github.com/psimesh/psimesh/coordinator/curve"
	"github.com/psimesh/psimesh/coordinator/schedule"
)

// z95 is the normal deviate of a two-sided 95% interval.
const z95 = 1.96

// Curve returns a run's error in dB against rounds, with a 95% band if it has
// several trials. Theory's level may be nil.
func Curve(name string, c curve.Curve, fromTarget bool, theoryDB *float64) Series {
	s := Series{Name: name}
	for _, p := range c {
		if fromTarget {
			p.MSD, p.StdError = p.MSDTarget, p.StdErrorTarget
		}
		// The interval is taken on the logarithm, so that it cannot reach below zero.
		db, spread := curve.Decibels(p.MSD), z95*10/math.Ln10*p.StdError/p.MSD
		s.X, s.Y = append(s.X, float64(p.Round)), append(s.Y, db)
		s.Low, s.High = append(s.Low, db-spread), append(s.High, db+spread)
	}
	if theoryDB != nil {
		s.Theory = []float64{*theoryDB}
	}
	return s
}

func errorAxis(fromTarget bool) Axis {
	if fromTarget {
		return Axis{Label: "MSD from the target (dB)"}
	}
	return Axis{Label: "MSD from the optimum (dB)"}
}

// LearningChart sets curves against rounds, with faults shaded.
func LearningChart(series []Series, faults []schedule.Window, fromTarget bool) Chart {
	return Chart{X: Axis{Label: "round", Include: []float64{0}}, Y: errorAxis(fromTarget), Series: series, Faults: faults}
}

// Bands explains the series' bands, if they have any.
func Bands(series []Series) string {
	if slices.ContainsFunc(series, func(s Series) bool { return slices.ContainsFunc(s.Low, drawable) }) {
		return "Bands are 95% confidence intervals of the mean."
	}
	return ""
}

// AgainstBytes draws curves against what all agents have published by then.
func AgainstBytes(series []Series, bytesPerRound []float64, fromTarget bool) *Figure {
	series = slices.Clone(series)
	for i := range series {
		series[i].X = slices.Clone(series[i].X)
		for j := range series[i].X {
			series[i].X[j] *= bytesPerRound[i]
		}
	}
	chart := Chart{X: Axis{Label: "bytes published", Log: true}, Y: errorAxis(fromTarget), Series: series}
	return chart.Figure("error-against-bytes", "Error against bytes", Bands(series))
}

// Sweep draws a figure against a swept value, on a logarithmic axis if the
// values span decades. With categories, X counts them from 0.
func Sweep(name, xLabel, yLabel string, series []Series, categories []string) *Figure {
	series = slices.Clone(series)
	low, high := math.Inf(1), math.Inf(-1)
	for i := range series {
		s := &series[i]
		if s.mark = asMarkers; categories != nil {
			// Series stand a little apart, so that their bars do not hide one another.
			s.mark, s.X = asPoints, slices.Clone(s.X)
			for j := range s.X {
				s.X[j] += 0.4 * (float64(i) - float64(len(series)-1)/2) / float64(len(series))
			}
		}
		for _, x := range s.X {
			low, high = min(low, x), max(high, x)
		}
	}
	x := Axis{Label: xLabel, Categories: categories, Log: categories == nil && low > 0 && high >= 30*low}
	return Chart{X: x, Y: Axis{Label: yLabel}, Series: series}.Figure(name, yLabel+" against "+xLabel, "")
}
