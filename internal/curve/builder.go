package curve

import (
	"math"
	"slices"
	"time"

	"github.com/psimesh/psimesh/proto/plan"
)

// Builder collects samples in any order and sums them in agent order, so that
// placement cannot change a bit of the curve.
type Builder struct {
	agents, trials int
	curve          Curve
	pending        map[int][]float64 // by each window's last round; bounded by how far agents can be apart
	latest, spare  []float64
	scores         scoreCollector
	period         float64         // the least length of a round
	readings       map[int]float64 // where agents wait, the latest of the agents' clocks, by round
}

// NewBuilder returns a builder that continues from.
func NewBuilder(agents, trials int, from Curve) *Builder {
	return &Builder{
		agents: agents, trials: trials, curve: slices.Clip(from), pending: map[int][]float64{}, readings: map[int]float64{},
		scores: scoreCollector{agents: agents, trials: trials, pending: map[int][]plan.Score{}},
	}
}

// ForRun returns a builder for a run's errors and scores, which continues from.
func ForRun(run *plan.Run, from Curve) *Builder {
	b := NewBuilder(len(run.Agents), run.Program.Trials, from)
	b.period = run.Program.Timing.Period
	b.scores.Scoring = run.Program.Scoring
	b.curve = b.scores.withoutLastScores(b.curve)
	return b
}

// Curve returns the points so far. Later samples never change them.
func (b *Builder) Curve() Curve { return b.curve }

// Add takes samples and scores laid end to end.
func (b *Builder) Add(samples []float64) {
	size := plan.SampleSize(b.trials)
	var window []float64
	round := 0
	for sample := range plan.Records(samples, b.trials) {
		if plan.IsScore(sample) {
			b.scores.add(sample)
			continue
		}
		if seconds, ok := plan.Reading(sample); ok {
			round := int(sample[plan.SampleRound])
			b.readings[round] = max(b.readings[round], seconds)
			continue
		}
		if r := int(sample[plan.SampleRound]); r != round {
			round, window = r, b.window(windowEnd(r))
		}
		sums := window[int(sample[plan.SampleAgent])*size:][:size]
		for i, v := range sample {
			sums[i] += v
		}
	}
}

func windowEnd(round int) int {
	width := plan.Window(round)
	return (round + width - 1) / width * width
}

func (b *Builder) window(end int) []float64 {
	if b.pending[end] == nil {
		if b.spare == nil {
			b.spare = make([]float64, b.agents*plan.SampleSize(b.trials))
		}
		clear(b.spare)
		b.pending[end], b.spare = b.spare, nil
	}
	return b.pending[end]
}

// Through makes the points that end by round. An agent that has given no sample for one is left out of it.
func (b *Builder) Through(round int) {
	for end := windowEnd(b.curve.Rounds() + 1); end <= round; end = windowEnd(end + 1) {
		b.close(end)
	}
}

// Finish is Through for a run's last round, which may cut its window short.
func (b *Builder) Finish(round int) {
	b.Through(round)
	if b.curve.Rounds() < round {
		b.close(round)
	}
	if last := len(b.curve) - 1; last >= 0 && b.curve[last].Round == round && !b.scores.Due(round) {
		if scores := b.scores.take(round); scores != nil {
			b.curve = slices.Clone(b.curve) // others may be reading it
			b.curve[last].Scores = scores
		}
	}
}

func (b *Builder) close(round int) {
	window := b.window(windowEnd(round))
	delete(b.pending, windowEnd(round))
	b.curve = append(b.curve, b.sum(round, window))
	b.spare = b.latest
	b.latest = window
}

func (b *Builder) sum(round int, window []float64) Point {
	size := plan.SampleSize(b.trials)
	total := make(plan.Sample, size)
	for sample := range slices.Chunk(window, size) {
		for i, v := range sample {
			total[i] += v
		}
	}
	p := Point{Round: round, Rounds: round - b.curve.Rounds()}
	p.Seconds = float64(EndOf(round, b.readings[round], b.period)) / float64(time.Second)
	delete(b.readings, round)
	fromOptimum, fromTarget := total.Sums()
	p.MSD, p.StdError = b.average(fromOptimum, total[plan.SampleOptimumRounds])
	p.MSDTarget, p.StdErrorTarget = b.average(fromTarget, total[plan.SampleTargetRounds])
	if b.scores.Due(round) {
		p.Scores = b.scores.take(round)
	}
	return p
}

// average returns the mean over trials of sums that cover the given number of
// agent-rounds, and its standard error.
func (b *Builder) average(groups []float64, covered float64) (mean, stdError float64) {
	for _, sum := range groups {
		mean += sum
	}
	mean /= covered * float64(b.trials)
	if covered > 0 && math.IsNaN(mean) {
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
	for sample := range slices.Chunk(plan.Sample(b.latest), plan.SampleSize(b.trials)) {
		fromOptimum, _ := sample.Sums()
		msd, _ := b.average(fromOptimum, sample[plan.SampleOptimumRounds])
		errors = append(errors, msd)
	}
	return errors
}

// EndOf returns when a round ends on a run's time axis, given the latest agent's clock and the least period, in seconds.
func EndOf(round int, latest, period float64) time.Duration {
	const longest = 1 << 62
	return time.Duration(min(math.Round(max(latest, float64(round)*period)*float64(time.Second)), longest))
}
