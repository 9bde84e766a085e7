package theory

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/internal/linalg"
)

const (
	// The exact prediction's dense matrices are cheap up to cheapRows, and
	// worth their cost up to maxExactRows if there is no estimate.
	cheapRows    = 256
	maxExactRows = 600
	maxDoublings = 40
	maxFeedback  = 60
)

// fitsExact reports whether the recursion's dense matrices are small enough.
func (r *regression) fitsExact() bool {
	rows, channels := float64(r.rows()), float64(r.channelCount())
	return channels <= maxExactRows && channels*rows*rows*rows <= maxExactRows*maxExactRows*maxExactRows
}

// exact solves for the steady-state mean and covariance.
func (r *regression) exact() Prediction {
	c := newRecursion(r)
	steady, stable := c.steady()
	if !stable {
		return Prediction{}
	}
	return c.predict(steady)
}

// steady returns the fixed point of the recursion, and reports whether it is stable.
func (c *recursion) steady() ([]moments, bool) {
	state := make([]moments, len(c.channels))
	for i, ch := range c.channels {
		var vanish bool
		ch.powers, vanish = powersOf(times(c.combine, ch.adapt.Dense()))
		if !vanish {
			return nil, false
		}
		state[i] = moments{ch.steadyMean(), c.square()}
	}
	return state, c.solveCovariance(state)
}

func (c *recursion) predict(steady []moments) Prediction {
	state := make([]moments, len(steady))
	for i, m := range steady {
		state[i] = moments{m.mean, mat.DenseCopyOf(m.covariance)}
	}
	p := Prediction{Method: Exact, Agents: c.round(state, c.square())}
	p.MSD, p.MSDTarget = meanErrors(p.Agents)
	share := p.MSD * float64(len(c.h)) / float64(len(c.channels))
	rounds := 0
	for i, start := range c.start() {
		start.mean.Sub(start.mean, steady[i].mean)
		rounds = max(rounds, c.channels[i].settle(start.mean, share))
	}
	p.SettleRounds = int(min(float64(rounds)/(1-c.feedback), math.MaxInt32))
	return p
}

func energy(a *mat.Dense) float64 { return linalg.Dot(linalg.Data(a), linalg.Data(a)) }

// powersOf returns B, B², B⁴, …, and reports whether they vanish.
func powersOf(b *mat.Dense) (powers []*mat.Dense, vanish bool) {
	for len(powers) < maxDoublings && energy(b) < 1e100 {
		powers = append(powers, b)
		if energy(b) < 1e-7 {
			return powers, true
		}
		b = linalg.Product(b, b)
	}
	return powers, false
}

// accumulate turns k into Σ Bⁱ·k·Bⁱᵀ by doubling, and returns it.
func accumulate(powers []*mat.Dense, k *mat.Dense) *mat.Dense {
	for _, power := range powers {
		k.Add(k, linalg.Product(linalg.Product(power, k), power.T()))
	}
	return k
}

// steadyMean returns Σ Bⁱ·(A − I)w°.
func (ch *channel) steadyMean() *mat.Dense {
	sum := mat.DenseCopyOf(ch.drift)
	for _, power := range ch.powers {
		sum.Add(sum, linalg.Product(power, sum))
	}
	last := ch.powers[len(ch.powers)-1]
	sum.Add(sum, linalg.Product(last, linalg.Product(last, sum)))
	return sum
}

// solveCovariance fills in the K that solves K = BKBᵀ + Q, and reports whether there
// is one. The noise Q grows with K, so each pass adds one term of a series, which soon turns geometric.
func (c *recursion) solveCovariance(state []moments) bool {
	noise := c.noise(state, 1)
	terms := make([]moments, len(state))
	total, last := 0.0, math.Inf(1)
	for pass := range maxFeedback {
		term := 0.0
		for i, ch := range c.channels {
			terms[i].covariance = accumulate(ch.powers, c.injected(noise[i]))
			state[i].covariance.Add(state[i].covariance, terms[i].covariance)
			term += mat.Trace(terms[i].covariance)
		}
		ratio := term / last
		uncertainty := math.Abs(ratio - c.feedback)
		total += term
		last = term
		c.feedback = ratio
		if term == 0 || pass > 0 && ratio < 1 && term*uncertainty <= 1e-4*total*(1-ratio)*(1-ratio) {
			for i, m := range state {
				linalg.AddScaled(linalg.Data(m.covariance), ratio/(1-ratio), linalg.Data(terms[i].covariance))
			}
			return true
		}
		if ratio >= 1 && uncertainty < 1e-3 {
			break
		}
		noise = c.noise(terms, 0)
	}
	return false
}

// settle returns the round by which the mean's transient has died, and the variance has built up.
func (ch *channel) settle(transient *mat.Dense, total float64) int {
	floor := max(settledShare*total, settledDecay*energy(transient))
	rows, _ := transient.Dims()
	// The slowest direction of B is the last to fill with noise.
	slow := linalg.Product(ch.powers[max(0, len(ch.powers)-2)], mat.NewDense(rows, 1, linalg.Generic(rows)))
	return max(ch.roundsUntil(transient, floor), ch.roundsUntil(slow, filledShare*energy(slow)))
}

// roundsUntil returns the first i at which the energy of Bⁱx is at most floor, by bisection.
func (ch *channel) roundsUntil(x *mat.Dense, floor float64) int {
	rounds := 1
	for j, power := range slices.Backward(ch.powers) {
		for next := linalg.Product(power, x); energy(next) > floor; next = linalg.Product(power, x) {
			x = next
			rounds += 1 << j
		}
	}
	return rounds
}
