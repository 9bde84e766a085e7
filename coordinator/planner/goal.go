package planner

import (
	"maps"
	"slices"
	"strings"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// checkGoal refuses a goal that no curve of this run could show, and turns each bare level into a bound.
func (p *Plan) checkGoal() error {
	curves := slices.Clone(p.Program.Scoring.Names)
	if p.Optimum != nil {
		curves = append(curves, "msd_db")
	}
	if _, tracks := p.costs[0].(learn.Tracker); p.Problem.Shards[0].Target != nil || tracks {
		curves = append(curves, "msd_target_db")
	}
	if p.Program.Scoring.Estimates {
		curves = append(curves, plan.Disagreement)
	}
	goal := p.Scenario.Goal
	for _, figure := range slices.Sorted(maps.Keys(goal)) {
		level, isNumber := goal[figure].Equals.(float64)
		isAccuracy := strings.HasSuffix(figure, "accuracy")
		switch {
		case !slices.Contains(curves, figure):
			return section.Errorf("goal."+figure, "this run has no such curve; it has %q", curves)
		case goal[figure].Equals == nil:
		case !isNumber || isAccuracy && level > 1:
			return section.Errorf("goal."+figure, "want a number such as -20 or, for an accuracy, a share such as 0.9")
		case isAccuracy:
			goal[figure] = scenario.Expectation{Min: &level}
		default:
			goal[figure] = scenario.Expectation{Max: &level}
		}
	}
	return nil
}
