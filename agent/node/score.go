package node

import (
	"math"
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto/plan"
)

const scoreStream = "score"

// AppendScore appends the agent's figures after round, which was just combined.
func (n *Node) AppendScore(samples []float64, round int) ([]float64, error) {
	p := n.program
	linkBytes := n.tally.LinkBytes / float64(p.Trials)
	if n.config.Down || n.config.Unmeasured {
		return plan.AppendScore(samples, n.index, round, linkBytes, nil, nil), nil
	}
	scratch := p.borrowScratch(n.index, plan.Exchange{Round: round}, scoreStream)
	defer p.scratches.Put(scratch)
	if n.reactor != nil {
		n.reactor.prepare(&scratch.Step, float64(round)*n.timing.Period)
	}
	figures, err := n.score(&scratch.Step)
	var estimate []float64
	if p.Scoring.Estimates {
		estimate = n.w.V
	}
	return plan.AppendScore(samples, n.index, round, linkBytes, figures, estimate), err
}

// score returns the mean over trials of each named figure.
func (n *Node) score(s *learn.Step) ([]float64, error) {
	all := len(n.program.Scoring.Names)
	if all == 0 {
		return nil, nil
	}
	figures := s.Scratch(all)
	figures.Fill(slices.Repeat([]float64{math.NaN()}, all))
	ofStrategy, _ := learn.CurvesOf(n.program.strategy)
	ofTask := all - len(ofStrategy)
	if scorer, ok := n.cost.Cost.(learn.Scorer); ok && ofTask > 0 {
		w := learn.Mat{Dim: n.w.Dim, Lanes: n.w.Lanes, V: n.cost.unshifted(s, n.w.V)}
		if err := scorer.Score(s, w, figures.Rows(0, ofTask)); err != nil {
			return nil, err
		}
	}
	if n.scorer != nil && ofTask < all {
		if err := n.scorer.Score(s, n.w, figures.Rows(ofTask, all)); err != nil {
			return nil, err
		}
	}
	means := make([]float64, all)
	for i := range means {
		for _, value := range figures.Row(i) {
			means[i] += value
		}
		means[i] /= float64(s.Lanes)
	}
	return means, nil
}
