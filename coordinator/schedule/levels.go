package schedule

import (
	"math"

	"github.com/psimesh/psimesh/internal/curve"
)

// peak returns the highest error in some rounds. If they begin on the way down
// to the level during, and never climb back, that descent is no fault's doing.
func (s *Schedule) peak(c curve.Curve, from, to int, during float64) float64 {
	entry := math.Inf(1)
	if from > 1 {
		entry = s.pickError(c.Mean(from-1, from-1))
	}
	peak, descending, descended := 0.0, true, false
	for _, point := range c {
		msd := s.pickError(point.MSD, point.MSDTarget)
		if point.Round < from || point.Round > to || math.IsNaN(msd) {
			continue
		}
		descending = descending && msd > during && msd <= entry*recoveryMargin
		descended = descended || descending
		if !descending {
			peak = max(peak, msd)
		}
	}
	if descended && peak <= recoveryMargin*during && s.trend(c, from, to) == curve.Falling {
		return math.NaN()
	}
	return peak
}

func (s *Schedule) trend(c curve.Curve, from, to int) curve.Trend {
	c = c.Through(to)
	if s.setting.Optimum == nil {
		c = c.FromTarget()
	}
	trend := c.Trend(from, false)
	if trend == curve.Unclear && descends(c, from, to) {
		return curve.Falling
	}
	return trend
}

// descends reports whether each fifth of some rounds lies below the one before.
// That shows a descent in a phase that is too short to fit a trend to.
func descends(c curve.Curve, from, to int) bool {
	width := (to - from + 1) / 5
	if width < 1 {
		return false
	}
	later := 0.0
	for i := range 5 {
		msd, _ := c.Mean(to-(i+1)*width+1, to-i*width)
		if !(msd > later) {
			return false
		}
		later = msd
	}
	return true
}

// levelAt reports whether the error is level at the end of some rounds. Where their
// trend is unclear, it is enough that their last two fifths are alike.
func (s *Schedule) levelAt(c curve.Curve, from, to int) bool {
	if to-from < shortestLevel {
		return false
	}
	if trend := s.trend(c, from, to); trend != curve.Unclear {
		return trend == curve.Level
	}
	ratio := s.steadyError(c, from, to) / s.steadyError(c, from, to-(to-from+1)/5)
	return ratio <= recoveryMargin && 1/ratio <= recoveryMargin
}

// steadyError averages the last fifth of some rounds. It is NaN if there are none.
func (s *Schedule) steadyError(c curve.Curve, from, to int) float64 {
	if to < from {
		return math.NaN()
	}
	return s.pickError(c.Mean(lastFifth(from, to), to))
}

// lastFifth returns the round in which the last fifth of some rounds begins.
func lastFifth(from, to int) int { return to - max((to-from+1)/5, 1) + 1 }

// pickError chooses the error from the optimum where there is one, or else from the target.
func (s *Schedule) pickError(msd, msdTarget float64) float64 {
	if s.setting.Optimum == nil {
		return msdTarget
	}
	return msd
}
