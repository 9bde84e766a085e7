package theory

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/linalg"
	"github.com/psimesh/psimesh/internal/random"
)

const (
	// maxFirstOrderWork bounds the multiplications that the first-order formula may take.
	maxFirstOrderWork = 1 << 27
	// The gradient noise is sampled in rounds of noiseLanes, until noiseNumbers
	// numbers of the subspace are in, which gives the MSD to about 0.1 dB.
	noiseLanes   = 64
	noiseNumbers = 32768
	// A costly gradient is taken at most this often, which gives the MSD to about 0.3 dB or not at all.
	costlyGradients    = 16384
	fewestNoiseNumbers = 512
	// Noise below this share of the estimates' energy is rounding.
	noiseFloor = 1e-20
)

// networkRate returns the share that the slowest error loses each round, at the
// least, given the least curvature in the subspace. An error must both spread
// through the network and be learnt away.
func (m Model) networkRate(curvature float64) float64 {
	learning := m.leastStepSize() * curvature
	if m.Smoothed {
		return learning
	}
	return 1 / (1/learning + 1/(1-m.Properties.Radius))
}

// firstOrder is (μ/2N)·Tr((UᵀHU)⁻¹UᵀSU) for any costs, with H from differences and S from samples.
func (m Model) firstOrder() Prediction {
	expecters, size := all[learn.Expecter](m.Costs), m.Subspace.Dimension()
	if expecters == nil || m.Properties.Identity || size > maxDenseNewton {
		return Prediction{}
	}
	w := &whitener{reduced: newReduced(Objective{Costs: m.Costs, Subspace: m.Subspace})}
	z := make([]float64, size)
	m.Subspace.Reduce(z, slices.Concat(m.Optimum...))
	if w.refresh(z, w.gradient(make([]float64, size), 0, z)) != nil {
		return Prediction{}
	}
	inverse := linalg.Product(w.axes, w.axes.T())
	reciprocals := linalg.Eigenvalues(inverse)
	least, most := 1/reciprocals[size-1], 1/reciprocals[0]
	rate := m.networkRate(least)

	inSubspace, perAgent := m.noiseEnergy(w, 2*noiseFloor*linalg.Dot(z, z)/m.StepSize)
	msd := m.StepSize * inSubspace / float64(2*len(m.Costs))
	p := Prediction{SettleRounds: m.settle(msd, rate)}
	// Exact gradients have no noise, and their error is of the second order.
	if !(msd > 0) || !m.plain() || !m.firstOrderHolds(msd, perAgent, most/least) || !w.linearOver(z, m.StepSize*inSubspace/2*most) {
		return p
	}
	p.MSD, p.Method = msd, FirstOrder
	if m.hasTargets() {
		p.MSDTarget = p.MSD + m.distance(func(k int) []float64 { return m.Shards[k].Target })
	}
	return p
}

// firstOrderHolds reports whether the terms of the second order add less than
// about 0.8 dB to msd. With λ = ‖A − P_U‖₂, gradient noise of energy s keeps the
// agents apart by at most μ²s·λ²/(1 − λ²), and true gradients of energy g by
// μ²g·λ²/(1 − λ)². The Hessian's condition number carries the latter into the subspace.
func (m Model) firstOrderHolds(msd, noise, condition float64) bool {
	const small = 0.1
	lambda := m.Properties.Contraction
	if lambda >= 1 || m.StepSize > small*m.stable {
		return false
	}
	pull := 0.0
	for k, cost := range all[learn.Expecter](m.Costs) {
		gradient := make([]float64, len(m.Optimum[k]))
		cost.ExpectedGradient(m.Optimum[k], gradient)
		pull += linalg.Dot(gradient, gradient) / float64(len(m.Costs))
	}
	apart := noise/(1-lambda*lambda) + (1+condition)*pull/((1-lambda)*(1-lambda))
	return m.StepSize*m.StepSize*lambda*lambda*apart <= small*msd
}

// linearOver reports whether the gradient is all but linear at a squared
// distance from the minimiser z, in the Hessian's norm, along each axis.
func (w *whitener) linearOver(z []float64, distance float64) bool {
	const bend = 0.1
	reach := math.Sqrt(distance)
	for _, axis := range linalg.Columns(w.axes) {
		for _, t := range []float64{reach, -reach} {
			if !(math.Abs(linalg.Dot(axis, w.gradient(z, t, axis))/t-1) <= bend) {
				return false
			}
		}
	}
	return true
}

// noiseEnergy samples E‖TᵀUᵀs‖² and E‖s‖²/N for the gradient noise s at w*. It
// returns 0 if it cannot, or if the first is no more than floor.
func (m Model) noiseEnergy(w *whitener, floor float64) (inSubspace, perAgent float64) {
	size := m.Subspace.Dimension()
	rounds := min(max(2, noiseNumbers/noiseLanes/size), maxFirstOrderWork/(8*noiseLanes*len(w.w)))
	if _, costly := m.Costs[0].(learn.Costly); costly {
		rounds = min(rounds, costlyGradients/(noiseLanes*len(m.Costs)))
		if rounds*noiseLanes*size < fewestNoiseNumbers {
			return 0, 0
		}
	}
	if rounds == 0 {
		return 0, 0
	}
	expected := make([]float64, len(w.w))
	for k, cost := range w.costs {
		cost.ExpectedGradient(m.Optimum[k], w.agentPart(k, expected))
	}
	samples, at := learn.NewMat(len(w.w), noiseLanes), learn.NewMat(len(w.w), noiseLanes)
	at.Fill(slices.Concat(m.Optimum...))
	step := learn.Step{Seed: random.NewKey(m.Seed, "theory.noise").Rand().Uint64(), Lanes: noiseLanes}
	stacked, noise := make([]float64, len(w.w)), mat.NewDense(noiseLanes, size, nil)
	for step.Round = 1; step.Round <= rounds; step.Round++ {
		for k, cost := range m.Costs {
			step.Agent = k
			step.Reset()
			from, to := w.offsets[k], w.offsets[k+1]
			if cost.Gradient(&step, at.Rows(from, to), samples.Rows(from, to)) != nil {
				return 0, 0
			}
		}
		for lane := range noiseLanes {
			for i := range stacked {
				stacked[i] = samples.Row(i)[lane] - expected[i]
			}
			perAgent += linalg.Dot(stacked, stacked) / float64(len(m.Costs))
			m.Subspace.Reduce(noise.RawRowView(lane), stacked)
		}
		inSubspace += energy(linalg.Product(noise, w.axes))
		if !(inSubspace > floor*float64(step.Round*noiseLanes)) {
			return 0, 0
		}
	}
	drawn := float64(rounds * noiseLanes)
	return inSubspace / drawn, perAgent / drawn
}
