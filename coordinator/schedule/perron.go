package schedule

import (
	"context"
	"slices"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/internal/linalg"
)

// repairUnbalanced mends weights whose columns do not sum to 1. While the graph keeps
// changing, it keeps their Perron vector, so that the network seeks one point.
func (s *Schedule) repairUnbalanced(ctx context.Context) (repair, error) {
	afresh := s.setting.Coping.Repair == fault.RepairRedesign
	_, hastings := s.setting.Rule.(*weights.Hastings)
	switch {
	case s.setting.Properties.Reversible && (s.outage.varying || afresh && (hastings || s.outage.restless)):
		return s.applyRule(ctx, weights.WithPerron(s.setting.Properties.Perron))
	case afresh && !s.outage.restless:
		return s.renormalise(), nil
	}
	return s.fold(), nil
}

// renormalise shares the weight of the missing links out over what is left of each row.
// For the uniform and relative-variance rules that is the rule on the surviving graph.
func (s *Schedule) renormalise() repair {
	rows := s.dropLinks(s.outage.carries, nil)
	for _, row := range rows {
		if row.Values == nil {
			continue
		}
		if sum := linalg.Sum(row.Values); sum > 0 {
			linalg.Scale(row.Values, 1/sum)
		} else {
			row.Values[0] = 1
		}
	}
	return repair{rows, "each agent shares the weight of its missing links among the rest" + s.splitNote(s.liveGraph())}
}

// perron returns the Perron vector of the weights that the agents that are up apply
// now. It is the plan's while the graph keeps changing, and where those have none.
func (s *Schedule) perron() []float64 {
	planned := s.setting.Properties.Perron
	if planned == nil || s.repair.rows == nil || s.outage.restless {
		return planned
	}
	up := nonMembers(s.outage.down, len(planned))
	if len(up) == 0 {
		return planned
	}
	current := *s.setting.Weights
	current.Rows = slices.Clone(current.Rows)
	for k, row := range s.repair.rows {
		if row.Values != nil {
			current.Rows[k] = row
		}
	}
	found, _ := weights.Perron(current.Sparse().Restrict(up))
	if found == nil {
		return planned
	}
	perron := make([]float64, len(planned))
	for i, k := range up {
		perron[k] = found[i]
	}
	return perron
}
