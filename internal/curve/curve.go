// Package curve turns the agents' errors into the network's learning curve.
package curve

import (
	"math"
	"slices"
	"sort"

	"github.com/psimesh/psimesh/proto/plan"
)

// Point is the mean squared deviation over one window of rounds, averaged over
// trials and live agents. Values are linear, and NaN where there is none.
type Point struct {
	Round  int // the window's last round
	Rounds int // its length

	MSD, MSDTarget float64 // from the optimum w*, and from the target w°
	// The standard errors of both, from the spread between groups of trials.
	StdError, StdErrorTarget float64
	// Seconds is when the last agent ended Round, on the simulated or the wall clock. In lockstep it is 0.
	Seconds float64

	// Scores are the other figures after Round, by their columns in curves.csv. Only some points have any.
	Scores map[string]float64
}

// Curve is a run's points, in order.
type Curve []Point

// Decibels converts a squared error.
func Decibels(msd float64) float64 { return 10 * math.Log10(msd) }

// Rounds returns the last round that the curve covers.
func (c Curve) Rounds() int {
	if len(c) == 0 {
		return 0
	}
	return c[len(c)-1].Round
}

// Seconds returns the time that the curve covers, or 0 if it has no time axis.
func (c Curve) Seconds() float64 {
	if len(c) == 0 {
		return 0
	}
	return c[len(c)-1].Seconds
}

// Through returns the points that a run holds once it has passed round. It
// leaves out a point cut short by a stop, and shares no spare capacity with c.
func (c Curve) Through(round int) Curve {
	n := c.after(round)
	if n > 0 && c[n-1].Rounds != plan.Window(c[n-1].Round) {
		n--
	}
	return c[:n:n]
}

func (c Curve) after(round int) int {
	return sort.Search(len(c), func(i int) bool { return c[i].Round > round })
}

// Mean averages rounds from to to, both included. It is NaN where no round has a value.
func (c Curve) Mean(from, to int) (msd, msdTarget float64) {
	var sums, rounds [2]float64
	for _, p := range c[c.after(from-1):] {
		overlap := min(p.Round, to) - max(p.Round-p.Rounds+1, from) + 1
		if overlap <= 0 {
			break
		}
		for i, v := range [2]float64{p.MSD, p.MSDTarget} {
			if !math.IsNaN(v) {
				sums[i] += float64(v * float64(overlap))
				rounds[i] += float64(overlap)
			}
		}
	}
	return sums[0] / rounds[0], sums[1] / rounds[1]
}

// Steady averages the last fifth of the rounds.
func (c Curve) Steady() (msd, msdTarget float64) {
	last := c.Rounds()
	return c.Mean(last-max(last/5, 1)+1, last)
}

// FromTarget returns a copy whose MSD is the error from the target.
func (c Curve) FromTarget() Curve {
	c = slices.Clone(c)
	for i, p := range c {
		c[i].MSD, c[i].StdError = p.MSDTarget, p.StdErrorTarget
	}
	return c
}

// WithoutStdErrors returns a curve that has none from the given round on.
func (c Curve) WithoutStdErrors(from int) Curve {
	if from > c.Rounds() {
		return c
	}
	c = slices.Clone(c)
	for i := c.after(from - 1); i < len(c); i++ {
		c[i].StdError, c[i].StdErrorTarget = math.NaN(), math.NaN()
	}
	return c
}
