package schedule

import (
	"context"
	"slices"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/proto/plan"
)

// repair is the weights for an outage.
type repair struct {
	rows    []plan.Row // by agent; one that is empty stays as planned
	message string
}

// mend finds weights for the current outage.
func (s *Schedule) mend(ctx context.Context, round int) (err error) {
	before, p := s.repair.message, s.setting.Properties
	choice := s.setting.Coping.Repair
	var rows []plan.Row
	var message string
	switch {
	case choice == fault.Off || p.Identity:
		return nil
	case s.outage.none():
		if message = before; !s.outage.restless && before != "" {
			message = "the weights are restored"
		}
	case s.setting.Subspace == nil || s.pushesMass() || choice != fault.RepairRedesign && !p.Signed && !s.setting.Weights.Blocks():
		rows, message = s.fold()
	case choice == fault.RepairLocal || choice != fault.RepairRedesign && s.outage.restless:
		rows, message = s.overCliques(s.survivors()), "the weights are rebuilt locally, from cliques of agents that still hear one another"
	default:
		if rows, message, err = s.redesign(ctx); err != nil {
			return err
		}
	}
	if s.repair.rows, s.repair.message = rows, message; message != before {
		s.act(round, EventRepair, message)
	}
	return nil
}

// survivors returns for each agent the neighbours that it hears and is heard by.
func (s *Schedule) survivors() [][]int {
	g := s.setting.Graph
	mutual := make([][]int, g.Agents())
	for k, neighbours := range g.Neighbours {
		mutual[k] = slices.DeleteFunc(slices.Clone(neighbours), func(l int) bool {
			return !s.outage.carries(l, k) || !s.outage.carries(k, l) || g.Directed && !g.Hears(l, k)
		})
	}
	return mutual
}
