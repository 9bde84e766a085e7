package planner

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// planScoring chooses the figures that are followed besides the error, and how often.
func (p *Plan) planScoring() error {
	const usualEvery, mostEvery = 16, 1 << 20
	if stored := p.options.Stored; stored != nil {
		p.Program.Scoring = stored.Program.Scoring
		return nil
	}
	ofStrategy, every := learn.CurvesOf(p.Scenario.Strategy.Value)
	names := slices.Concat(p.Problem.Curves, ofStrategy)
	for i, name := range names {
		if slices.Contains(names[:i], name) || reservedColumn(name) {
			return section.Errorf("task", "curves.csv cannot have a second column %q; give that figure another name", name)
		}
	}
	if p.Subspace == nil && len(names) == 0 {
		return nil
	}
	every = cmp.Or(max(every, p.Problem.CurveEvery), usualEvery)
	for figure := range p.Scenario.Goal {
		if !strings.HasPrefix(figure, "msd") {
			every = 1 // so that the point that meets the goal is at most an eighth late
		}
	}
	every = cmp.Or(p.Scenario.ScoreEvery, every)
	p.Program.Scoring = plan.Scoring{
		Names: names, Every: 1 << bits.Len(uint(min(every, mostEvery)-1)), Estimates: p.Subspace != nil && p.Subspace.IsConsensus(),
	}
	return nil
}

func reservedColumn(name string) bool {
	return slices.Contains([]string{"", "round", "seconds", "mean_square", plan.Disagreement, plan.LinkBytes}, name) ||
		strings.HasPrefix(name, "msd") || strings.HasPrefix(name, "theory_")
}
