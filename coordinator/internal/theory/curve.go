package theory

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/internal/linalg"
)

// Curve is a predicted learning curve, at rising rounds. It has every round where
// the error changes fast, and may leave rounds out where it does not.
type Curve []CurvePoint

// CurvePoint is the mean squared distance of an agent from w* and from its target, after a round.
type CurvePoint struct {
	Round          float64
	MSD, MSDTarget float64
}

// At interpolates in decibels. It gives NaN outside the curve.
func (c Curve) At(round float64) (msd, msdTarget float64) {
	i, found := slices.BinarySearchFunc(c, round, func(p CurvePoint, round float64) int { return cmp.Compare(p.Round, round) })
	switch {
	case found:
		return c[i].MSD, c[i].MSDTarget
	case i == 0 || i == len(c):
		return math.NaN(), math.NaN()
	}
	before, after := c[i-1], c[i]
	share := (round - before.Round) / (after.Round - before.Round)
	between := func(a, b float64) float64 { return math.Pow(a, 1-share) * math.Pow(b, share) }
	return between(before.MSD, after.MSD), between(before.MSDTarget, after.MSDTarget)
}

// freeCurveWork is the number of multiplications that a curve may take, however short the run.
const freeCurveWork = 1e9

// PredictCurve returns the exact learning curve of lms over some rounds. It returns nil for
// other models, and where that would take longer than a run of so many trials does.
func PredictCurve(m Model, rounds, trials int) Curve {
	r := m.regression()
	if r == nil || !m.predictable() || m.targetMoves() || !r.fitsExact() || rounds < 1 {
		return nil
	}
	rows, channels := float64(r.rows()), float64(r.channelCount())
	entries := float64(len(r.Weights.Sparse().Values))
	// A round takes two products with each sparse factor; the rest is what short rows cost beside their length.
	roundWork := channels * rows * (2*entries + 12*rows + 1000)
	productWork := channels * (rows*rows*rows/3 + 1000*rows)
	workLeft := freeCurveWork + float64(rounds)*float64(trials)*float64(r.Shards[0].Dim)*(entries+30*rows) - 80*productWork
	if workLeft < float64(min(rounds, 100))*roundWork {
		return nil
	}
	c := newRecursion(r)
	steady, ok := c.steady()
	if !ok {
		return nil
	}
	end := c.predict(steady)
	state, spare := c.start(), c.square()
	var curve Curve
	for round := 0; round < rounds; {
		doublings := c.doublings(curve)
		if leapWork := float64(2*doublings+2) * productWork; math.Ldexp(roundWork, doublings) > 2*leapWork {
			c.leap(state, steady, doublings)
			round += 1 << doublings
			workLeft -= leapWork
		}
		workLeft -= roundWork
		if workLeft < 0 {
			return nil
		}
		round++
		msd, msdTarget := meanErrors(c.round(state, spare))
		curve = append(curve, CurvePoint{float64(round), msd, msdTarget})
		if round >= end.SettleRounds && math.Abs(msd/end.MSD-1) < 0.005 && math.Abs(msdTarget/end.MSDTarget-1) < 0.005 {
			return append(curve, CurvePoint{float64(2 * round), end.MSD, end.MSDTarget}, CurvePoint{math.MaxInt64, end.MSD, end.MSDTarget})
		}
		if msd < 1e-24*curve[0].MSD { // without noise, rounding takes over from here
			break
		}
	}
	return curve
}

// doublings returns log₂ of how many rounds the next leap may span: a small share
// of those so far, over which the error should change by at most a tenth.
func (c *recursion) doublings(curve Curve) int {
	if len(curve) < 2 {
		return 0
	}
	before, last := curve[len(curve)-2], curve[len(curve)-1]
	span := last.Round / 16
	if rate := math.Abs(math.Log(last.MSD/before.MSD)) / (last.Round - before.Round); rate > 0 {
		span = min(span, 0.1/rate)
	}
	return max(0, bits.Len(uint(span))-1)
}

// leap advances the state by 2^doublings rounds, with the gradient noise held as it is now.
func (c *recursion) leap(state, steady []moments, doublings int) {
	noise := c.noise(state, 1)
	for i, ch := range c.channels {
		powers := ch.powers[:min(doublings, len(ch.powers))]
		covariance := accumulate(powers, c.injected(noise[i]))
		mean := mat.DenseCopyOf(steady[i].mean)
		if doublings < len(ch.powers) { // otherwise nothing is left of the state
			power := ch.powers[doublings]
			state[i].mean.Sub(state[i].mean, mean)
			mean.Add(mean, linalg.Product(power, state[i].mean))
			covariance.Add(covariance, linalg.Product(linalg.Product(power, state[i].covariance), power.T()))
		}
		state[i] = moments{mean, covariance}
	}
}
