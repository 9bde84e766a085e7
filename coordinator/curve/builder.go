package curve

import (
	"math"
	"slices"

	"github.com/psimesh/psimesh/proto/plan"
)

// Builder collects samples in any order and sums them in agent order, so that
// placement cannot change a bit of the curve.
type Builder struct {
	agents, trials int
	curve          Curve
	pending        map[int]*window // bounded by how far agents can be apart
	latest, spare  *window
}

type window struct {
	samples []float64
	count   int
}

// NewBuilder returns a builder that continues from.
func NewBuilder(agents, trials int, from Curve) *Builder {
	return &Builder{agents: agents, trials: trials, curve: slices.Clip(from), pending: map[int]*window{}}
}

// Curve returns the points so far. Later samples never change them.
func (b *Builder) Curve() Curve { return b.curve }

// Add takes samples laid end to end. Each agent's must come in round order.
func (b *Builder) Add(samples []float64) {
	size := plan.SampleSize(b.trials)
	for sample := range slices.Chunk(samples, size) {
		round := int(sample[plan.SampleRound])
		w := b.pending[round]
		if w == nil {
			if w, b.spare = b.spare, nil; w == nil {
				w = &window{samples: make([]float64, b.agents*size)}
			}
			w.count, b.pending[round] = 0, w
		}
		copy(w.samples[int(sample[plan.SampleAgent])*size:], sample)
		if w.count++; w.count == b.agents {
			b.curve = append(b.curve, b.sum(round, w))
			delete(b.pending, round)
			b.latest, b.spare = w, b.latest
		}
	}
}

func (b *Builder) sum(round int, w *window) Point {
	size := plan.SampleSize(b.trials)
	total := make(plan.Sample, size)
	for sample := range slices.Chunk(w.samples, size) {
		for i, v := range sample {
			total[i] += v
		}
	}
	p := Point{Round: round, Rounds: round - b.curve.Rounds()}
	fromOptimum, fromTarget := total.Sums()
	p.MSD, p.StdError = b.average(fromOptimum, total[plan.SampleOptimumRounds])
	p.MSDTarget, p.StdErrorTarget = b.average(fromTarget, total[plan.SampleTargetRounds])
	return p
}

// average returns the mean over trials of sums that cover the given number of
// agent-rounds, and its standard error.
func (b *Builder) average(groups []float64, covered float64) (mean, stdError float64) {
	for _, sum := range groups {
		mean += sum
	}
	if mean /= covered * float64(b.trials); covered > 0 && math.IsNaN(mean) {
		return math.Inf(1), math.NaN() // overflow, which is not the same as no value
	}
	spread := 0.0
	for g, sum := range groups {
		members := float64((b.trials - g + len(groups) - 1) / len(groups))
		deviation := sum/(covered*members) - mean
		spread += float64(members * deviation * deviation)
	}
	return mean, math.Sqrt(spread / float64((len(groups)-1)*b.trials))
}

// AgentErrors returns each agent's MSD at the latest point: NaN for one that is
// down, and nil before the first point.
func (b *Builder) AgentErrors() []float64 {
	if b.latest == nil {
		return nil
	}
	errors := make([]float64, 0, b.agents)
	for sample := range slices.Chunk(plan.Sample(b.latest.samples), plan.SampleSize(b.trials)) {
		fromOptimum, _ := sample.Sums()
		msd, _ := b.average(fromOptimum, sample[plan.SampleOptimumRounds])
		errors = append(errors, msd)
	}
	return errors
}
