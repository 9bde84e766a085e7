package curve

import (
	"maps"
	"math"
	"slices"

	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/proto/plan"
)

// scoreCollector collects the agents' scores until their round's point is made.
type scoreCollector struct {
	plan.Scoring
	agents, trials int
	pending        map[int][]plan.Score // by round and agent
	linkBytes      []float64            // each agent's latest, since on the wall clock it may skip a score
}

func (b *scoreCollector) add(score plan.Score) {
	round := int(score[plan.SampleRound])
	if b.pending[round] == nil {
		b.pending[round] = make([]plan.Score, b.agents)
	}
	b.pending[round][score.Agent()] = slices.Clone(score)
}

// take returns the network's figures after a round, or nil if no agent was scored in it.
func (b *scoreCollector) take(round int) map[string]float64 {
	scores := b.pending[round]
	maps.DeleteFunc(b.pending, func(r int, _ []plan.Score) bool { return r <= round })
	if scores == nil {
		return nil
	}
	if b.linkBytes == nil {
		b.linkBytes = make([]float64, b.agents)
	}
	figures := map[string]float64{}
	var measured [][]float64
	var linkBytes float64
	for k, score := range scores {
		if score != nil {
			b.linkBytes[k] = score.LinkBytes()
			if len(score.Figures()) > 0 {
				measured = append(measured, score.Figures())
			}
		}
		linkBytes += b.linkBytes[k]
	}
	figures[plan.LinkBytes] = math.Round(linkBytes)
	for i, name := range b.Names {
		var sum, count float64
		for _, values := range measured {
			if !math.IsNaN(values[i]) {
				sum += values[i]
				count++
			}
		}
		if count > 0 {
			figures[name] = sum / count
		}
	}
	if b.Estimates && len(measured) > 0 {
		for k := range measured {
			measured[k] = measured[k][len(b.Names):]
		}
		figures[plan.Disagreement] = spread(measured) / float64(b.trials)
	}
	return figures
}

// spread returns the mean squared distance of some vectors from their mean, and spoils them.
func spread(vectors [][]float64) float64 {
	share := 1 / float64(len(vectors))
	// Distances are taken from the first, so that equal vectors have no spread at all.
	first, mean := slices.Clone(vectors[0]), make([]float64, len(vectors[0]))
	for _, v := range vectors {
		kernel.AddScaled(v, v, -1, first)
		kernel.AddScaled(mean, mean, share, v)
	}
	sum := 0.0
	for _, v := range vectors {
		kernel.AddScaled(v, v, -1, mean)
		sum += kernel.SquaredNorm(v)
	}
	if math.IsNaN(sum) {
		return math.Inf(1) // overflow, which is not the same as no value
	}
	return sum * share
}

// withoutLastScores takes those off that a stop gave, between the rounds in which scores are due.
func (b *scoreCollector) withoutLastScores(c Curve) Curve {
	if last := len(c) - 1; last >= 0 && c[last].Scores != nil && !b.Due(c[last].Round) {
		c = slices.Clone(c)
		c[last].Scores = nil
	}
	return c
}

// Scored returns the rounds in which a figure has a value, and those values.
func (c Curve) Scored(name string) (rounds, values []float64) {
	for _, p := range c {
		if value, ok := p.Scores[name]; ok {
			rounds = append(rounds, float64(p.Round))
			values = append(values, value)
		}
	}
	return rounds, values
}

// ScoreNames lists the figures that have any value, in alphabetical order.
func (c Curve) ScoreNames() []string {
	all := map[string]float64{}
	for _, p := range c {
		maps.Copy(all, p.Scores)
	}
	return slices.Sorted(maps.Keys(all))
}

// LeadingScore names the figure that says most of how a model does, or is empty if the task has none.
func (c Curve) LeadingScore() string {
	names := slices.DeleteFunc(c.ScoreNames(), func(name string) bool { return name == plan.Disagreement || name == plan.LinkBytes })
	for _, name := range append([]string{"held_out_accuracy", "held_out_loss", "loss"}, names...) {
		if slices.Contains(names, name) {
			return name
		}
	}
	return ""
}
