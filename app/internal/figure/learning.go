package figure

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/internal/curve"
)

// StudentT95 returns how many standard errors a 95% interval extends each way, for a mean of n samples.
func StudentT95(n int) float64 {
	return distuv.StudentsT{Sigma: 1, Nu: float64(max(n-1, 1))}.Quantile(0.975)
}

// NoBand explains a curve of several trials that has no band.
const NoBand = "There is no band where all trials share the course of a fault; repeats over seeds give one."

// Curve returns the MSD in dB against rounds, with a 95% band from standard
// errors of so many samples. Theory's level may be nil.
func Curve(name string, c curve.Curve, samples int, theoryDB *float64) Series {
	s, quantile := Series{Name: name}, StudentT95(samples)
	for _, p := range c {
		// The interval is taken on the logarithm, so that it cannot reach below zero.
		s.AddInterval(float64(p.Round), curve.Decibels(p.MSD), quantile*10/math.Ln10*p.StdError/p.MSD)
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
	return Chart{X: roundsAxis(), Y: errorAxis(fromTarget), Series: series, Faults: faults}
}

// Bands explains the series' bands, if they have any.
func Bands(series []Series) string {
	if slices.ContainsFunc(series, func(s Series) bool { return slices.ContainsFunc(s.Low, drawable) }) {
		return "Bands are 95% confidence intervals of the mean."
	}
	return ""
}

// AgainstBytes turns a learning chart into one against what was sent by each round.
func (ch Chart) AgainstBytes(bytesPerRound []float64) Chart {
	return ch.againstBytes(func(series int, round float64) float64 { return round * bytesPerRound[series] })
}

// againstBytes replaces each round by the bytes sent until then, which are NaN where unknown.
func (ch Chart) againstBytes(sent func(series int, round float64) float64) Chart {
	ch.X = Axis{Label: "bytes sent over the links", Log: true}
	ch.Faults = nil
	ch.Series = slices.Clone(ch.Series)
	for i := range ch.Series {
		s := &ch.Series[i]
		s.X = slices.Clone(s.X)
		for j, round := range s.X {
			s.X[j] = sent(i, round)
		}
		if !slices.ContainsFunc(s.X, func(bytes float64) bool { return bytes > 0 }) {
			*s = Series{Name: s.Name + " (sends nothing)", X: s.X}
		}
	}
	return ch
}

// Sweep draws a figure against a swept value, on a logarithmic axis if the
// values span decades. With categories, X counts them from 0.
func Sweep(xLabel, yLabel string, series []Series, categories []string) Chart {
	series = slices.Clone(series)
	low, high := math.Inf(1), math.Inf(-1)
	for i := range series {
		s := &series[i]
		s.mark = asMarkers
		if categories != nil {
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
	return Chart{X: x, Y: Axis{Label: yLabel}, Series: series}
}
