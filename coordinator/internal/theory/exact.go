package theory

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/coordinator/subspace"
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

func (r *regression) rows() int {
	if r.Weights.Blocks() {
		return subspace.Offsets(r.Weights.Dims)[len(r.h)]
	}
	return len(r.h)
}

// recursion is the mean of adapt-then-combine, m ← B·m + μAH·w° with
// B = A(I − μH). Its matrices have a row for each agent, or with block weights
// for each entry, and a column for each of the copies that a row stands for.
type recursion struct {
	*regression
	owner  []int // the agent of each row
	copies int
	a      *mat.Dense
	powers []*mat.Dense // B, B², B⁴, …, until they vanish
}

// exact solves for the steady-state mean and covariance.
func (r *regression) exact() Prediction {
	c := &recursion{regression: r, a: r.Weights.Sparse().Dense(), copies: r.Shards[0].Dim}
	if r.Weights.Blocks() {
		c.copies = 1
	}
	for k, shard := range r.Shards {
		c.owner = append(c.owner, slices.Repeat([]int{k}, shard.Dim/c.copies)...)
	}
	if !c.raise() {
		return Prediction{}
	}
	var targets []float64
	for k := range r.h {
		targets = append(targets, r.target(k)...)
	}
	target := mat.NewDense(len(c.owner), c.copies, targets)
	optimum := mat.NewDense(len(c.owner), c.copies, slices.Concat(r.Optimum...))
	mean := c.mean(target)
	var offTarget, bias mat.Dense
	offTarget.Sub(target, mean)
	bias.Sub(mean, optimum)
	variance, feedback, stable := c.variance(&offTarget)
	if !stable {
		return Prediction{}
	}
	agents, total := float64(len(r.h)), variance+energy(&bias)
	transient := mean
	if r.FromOptimum {
		transient = &bias
	}
	return Prediction{
		MSD: total / agents, MSDTarget: (variance + energy(&offTarget)) / agents, Method: Exact,
		SettleRounds: int(min(float64(c.settle(transient, total))/(1-feedback), math.MaxInt32)),
	}
}

func energy(a *mat.Dense) float64 { return linalg.Dot(linalg.Data(a), linalg.Data(a)) }

// raise fills in the powers of B, and reports whether they vanish.
func (c *recursion) raise() bool {
	b := new(mat.Dense)
	b.Apply(func(_, j int, a float64) float64 { return a * (1 - c.StepSize*c.h[c.owner[j]]) }, c.a)
	var vanish bool
	c.powers, vanish = powersOf(b)
	return vanish
}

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

// mean returns Σ Bⁱ·μAH·w°, as w° plus a correction so that it is accurate where that is small.
func (c *recursion) mean(target *mat.Dense) *mat.Dense {
	sum := linalg.Product(c.a, target)
	sum.Sub(sum, target)
	for _, power := range c.powers {
		sum.Add(sum, linalg.Product(power, sum))
	}
	last := c.powers[len(c.powers)-1]
	sum.Add(sum, linalg.Product(last, linalg.Product(last, sum)))
	sum.Add(sum, target)
	return sum
}

// variance returns the trace of the K that solves K = BKBᵀ + μ²A·S·Aᵀ. The
// gradient noise S grows with K; feedback is the share of K that returns that way.
func (c *recursion) variance(offTarget *mat.Dense) (trace, feedback float64, stable bool) {
	noise := c.noise(linalg.Product(offTarget, offTarget.T()), 1)
	last := math.Inf(1)
	// Each pass adds one term of a series that soon turns geometric.
	for pass := range maxFeedback {
		k := accumulate(c.powers, linalg.Product(linalg.Product(c.a, noise), c.a.T()))
		term := mat.Trace(k)
		ratio := term / last
		doubt := math.Abs(ratio - feedback)
		trace, feedback, last = trace+term, ratio, term
		if term == 0 || pass > 0 && ratio < 1 && term*doubt <= 1e-4*trace*(1-ratio)*(1-ratio) {
			return trace + term*ratio/(1-ratio), ratio, true
		}
		if ratio >= 1 && doubt < 1e-3 {
			break
		}
		noise = c.noise(k, 0)
	}
	return 0, 0, false
}

// noise returns μ²S, summed over the copies, for errors from the target with second moments e:
// S_k = h v·I + h²(E_k + Tr E_k·I). The first term counts withNoise times.
func (c *recursion) noise(e *mat.Dense, withNoise float64) *mat.Dense {
	s, traces := mat.NewDense(len(c.owner), len(c.owner), nil), make([]float64, len(c.h))
	for i, k := range c.owner {
		traces[k] += e.At(i, i)
	}
	mu2 := c.StepSize * c.StepSize
	for i, k := range c.owner {
		h := c.h[k]
		for j, l := range c.owner {
			if k == l {
				s.Set(i, j, mu2*h*h*e.At(i, j))
			}
		}
		s.Set(i, i, s.At(i, i)+mu2*float64(c.copies)*(withNoise*h*c.v[k]+h*h*traces[k]))
	}
	return s
}

// settle returns the round by which the mean's transient has died, and the variance has built up.
func (c *recursion) settle(transient *mat.Dense, total float64) int {
	floor := max(settledShare*total, settledDecay*energy(transient))
	// The slowest direction of B is the last to fill with noise.
	slow := linalg.Product(c.powers[max(0, len(c.powers)-2)], mat.NewDense(len(c.owner), 1, linalg.Generic(len(c.owner))))
	return max(c.roundsUntil(transient, floor), c.roundsUntil(slow, filledShare*energy(slow)))
}

// roundsUntil returns the first i at which the energy of Bⁱx is at most floor, by bisection.
func (c *recursion) roundsUntil(x *mat.Dense, floor float64) int {
	rounds := 1
	for j, power := range slices.Backward(c.powers) {
		for next := linalg.Product(power, x); energy(next) > floor; next = linalg.Product(power, x) {
			x, rounds = next, rounds+1<<j
		}
	}
	return rounds
}
