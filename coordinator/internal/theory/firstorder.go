package theory

import (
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
	return 1 / (1/(m.StepSize*curvature) + 1/(1-m.Properties.Radius))
}

// firstOrder is (μ/2N)·Tr((UᵀHU)⁻¹UᵀSU) for any costs, with H from differences and S from samples.
func (m Model) firstOrder() Prediction {
	expecters, size := all[learn.Expecter](m.Costs), m.Subspace.Dimension()
	if expecters == nil || m.Properties.Identity || size > maxDenseNewton {
		return Prediction{}
	}
	w := &whitener{reduced: newReduced(expecters, m.Subspace)}
	z := make([]float64, size)
	m.Subspace.Reduce(z, slices.Concat(m.Optimum...))
	if w.refresh(z, w.gradient(make([]float64, size), 0, z)) != nil {
		return Prediction{}
	}
	inverse := linalg.Product(w.axes, w.axes.T())
	rate := m.networkRate(1 / linalg.Eigenvalues(inverse)[size-1])

	p := Prediction{MSD: m.StepSize * m.noiseEnergy(w, 2*noiseFloor*linalg.Dot(z, z)/m.StepSize) / float64(2*len(m.Costs))}
	// Exact gradients have no noise, and their error is of the second order.
	if !(p.MSD > 0) {
		return Prediction{SettleRounds: m.settle(0, rate)}
	}
	p.Method, p.SettleRounds = FirstOrder, m.settle(p.MSD, rate)
	if len(m.Shards) > 0 && !slices.ContainsFunc(m.Shards, func(s learn.Shard) bool { return s.Target == nil }) {
		p.MSDTarget = p.MSD + m.distance(func(k int) []float64 { return m.Shards[k].Target })
	}
	return p
}

// noiseEnergy samples E‖TᵀUᵀs‖² for the gradient noise s at w*, or returns 0 if it
// cannot, or if that is no more than floor.
func (m Model) noiseEnergy(w *whitener, floor float64) float64 {
	size := m.Subspace.Dimension()
	rounds := min(max(2, noiseNumbers/noiseLanes/size), maxFirstOrderWork/(8*noiseLanes*len(w.w)))
	if _, costly := m.Costs[0].(learn.Costly); costly {
		if rounds = min(rounds, costlyGradients/(noiseLanes*len(m.Costs))); rounds*noiseLanes*size < fewestNoiseNumbers {
			return 0
		}
	}
	if rounds == 0 {
		return 0
	}
	// Uᵀ takes the true gradient at w* to zero, so what is left of a sample is noise.
	samples, at := learn.NewMat(len(w.w), noiseLanes), learn.NewMat(len(w.w), noiseLanes)
	at.Fill(slices.Concat(m.Optimum...))
	step := learn.Step{Seed: random.NewKey(m.Seed, "theory.noise").Rand().Uint64(), Lanes: noiseLanes}
	stacked, noise := make([]float64, len(w.w)), mat.NewDense(noiseLanes, size, nil)
	sum := 0.0
	for step.Round = 1; step.Round <= rounds; step.Round++ {
		for k, cost := range m.Costs {
			step.Agent = k
			step.Reset()
			from, to := w.offsets[k], w.offsets[k+1]
			if cost.Gradient(&step, at.Rows(from, to), samples.Rows(from, to)) != nil {
				return 0
			}
		}
		for lane := range noiseLanes {
			for i := range stacked {
				stacked[i] = samples.Row(i)[lane]
			}
			m.Subspace.Reduce(noise.RawRowView(lane), stacked)
		}
		if sum += energy(linalg.Product(noise, w.axes)); !(sum > floor*float64(step.Round*noiseLanes)) {
			return 0
		}
	}
	return sum / float64(rounds*noiseLanes)
}
