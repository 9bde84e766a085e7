package node

import (
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/proto/plan"
)

// meter sums an agent's squared errors over the curve's current window. It is
// the experimenter's probe: nothing in it reaches the learner.
type meter struct {
	optimum, target []float64
	same            bool
	long            bool // a lone trial's size is summed along the estimate, which is faster
	tracker         learn.Tracker
	sample          plan.Sample
}

const longEstimate = 256

func (m *meter) init(spec plan.Agent, cost learn.Cost, a *arena) {
	m.target = spec.Shard.Target
	if tracker, ok := cost.(learn.Tracker); ok {
		m.tracker = tracker
		m.target = make([]float64, spec.Shard.Dim)
	}
	m.sample = make(plan.Sample, plan.SampleSize(a.lanes))
	m.sample[plan.SampleAgent] = float64(spec.Index)
	a.keep("meter", m.sample)
}

func (m *meter) aim(optimum []float64) {
	m.optimum = optimum
	m.long = false
	m.same = m.tracker == nil && slices.Equal(optimum, m.target)
}

func (m *meter) add(round int, w []float64, lanes int) {
	if m.optimum == nil {
		// The estimate's own size still shows divergence.
		m.optimum = make([]float64, len(w)/lanes)
		m.same = false
		m.long = lanes == 1 && len(w) >= longEstimate
	}
	fromOptimum, fromTarget := m.sample.Sums()
	var sums [kernel.Groups]float64
	if m.long {
		sums[0] = kernel.SquaredNorm(w)
	} else {
		kernel.AddSquaredDistances(&sums, w, m.optimum, lanes)
	}
	for g := range fromOptimum {
		fromOptimum[g] += sums[g]
	}
	m.sample[plan.SampleOptimumRounds]++

	if m.target == nil || m.tracker != nil && !m.tracker.Target(round, m.target) {
		return
	}
	if !m.same {
		sums = [kernel.Groups]float64{}
		kernel.AddSquaredDistances(&sums, w, m.target, lanes)
	}
	for g := range fromTarget {
		fromTarget[g] += sums[g]
	}
	m.sample[plan.SampleTargetRounds]++
}

// AppendSample appends the errors summed up to round, which was just combined.
// Where round ends its window, the next window starts.
func (n *Node) AppendSample(samples []float64, round int) []float64 {
	sample := n.meter.sample
	sample[plan.SampleRound] = float64(round)
	samples = append(samples, sample...)
	if n.program.Timing.Mode == plan.Waiting {
		samples = plan.AppendReading(samples, round, n.clock.now[0])
	}
	if plan.EndsWindow(round) {
		if from := n.program.SteadyFrom; from > 0 && round-plan.Window(round) >= from-1 {
			n.addSteady(sample)
		}
		clear(sample[plan.SampleOptimumRounds:])
	}
	return samples
}

// addSteady adds a window's sample to the agent's steady errors.
func (n *Node) addSteady(sample plan.Sample) {
	steady, trials := &n.tally.Steady, float64(n.w.Lanes)
	byGroup, fromTargetByGroup := sample.Sums()
	fromTarget := 0.0
	for g, sum := range byGroup {
		steady.FromOptimum += sum / trials
		fromTarget += fromTargetByGroup[g] / trials
	}
	steady.Rounds += sample[plan.SampleOptimumRounds]
	steady.TargetRounds += sample[plan.SampleTargetRounds]
	steady.FromTarget += fromTarget

	regression, ok := n.cost.Cost.(learn.GaussianRegression)
	if !ok {
		return
	}
	if coloured, ok := regression.(learn.Correlated); ok && coloured.Correlation() != 0 {
		// The window's last round stands for it, since the sample has no cross terms.
		steady.Excess += float64(sample[plan.SampleTargetRounds] * n.excess(coloured))
		return
	}
	variance, _ := regression.Variances()
	steady.Excess += float64(variance * fromTarget)
}

// excess returns the mean over trials of (w − w°)ᵀR(w − w°). The true gradient is R(w − w°).
func (n *Node) excess(cost learn.Expecter) (mean float64) {
	w, gradient := make([]float64, n.w.Dim), make([]float64, n.w.Dim)
	for lane := range n.w.Lanes {
		for d := range w {
			w[d] = n.w.Row(d)[lane]
			if n.cost.shift.V != nil {
				w[d] -= n.cost.shift.Row(d)[lane]
			}
		}
		cost.ExpectedGradient(w, gradient)
		for d, target := range n.meter.target {
			mean += float64((w[d] - target) * gradient[d])
		}
	}
	return mean / float64(n.w.Lanes)
}
