package schedule

import (
	"context"
	"slices"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/agent/learn"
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

// fold moves the weight of each missing link to a diagonal. For weights that are
// not negative this is exact, and it touches only the agents at the outage's edge.
func (s *Schedule) fold() ([]plan.Row, string) {
	g, planned := s.setting.Graph, s.setting.Weights.Rows
	columns := s.pushesMass()
	bothWays, evened := !columns && s.needsBalance(), false
	rows := make([]plan.Row, len(planned))
	edit := func(k int) []float64 {
		if rows[k].Values == nil {
			rows[k] = plan.Row{Blocks: planned[k].Blocks, Values: slices.Clone(planned[k].Values)}
		}
		return rows[k].Values
	}
	for k, neighbours := range g.Neighbours {
		if !columns && !bothWays && at(s.outage.unheard, k) == nil {
			continue
		}
		row := planned[k]
		height := s.size(row, k)
		next := height * height
		for _, l := range neighbours {
			first := next
			next += height * s.size(row, l)
			if s.outage.carries(l, k) && (!bothWays || s.outage.carries(k, l)) {
				continue
			}
			evened = evened || s.outage.carries(l, k)
			clear(edit(k)[first:next])
			switch {
			case row.Blocks || s.setting.Properties.Signed:
				// Only a task without a subspace gets here, and there the term just goes.
			case columns:
				edit(l)[0] += row.Values[first]
			default:
				edit(k)[0] += row.Values[first]
			}
		}
	}
	switch {
	case s.setting.Weights.Blocks() || s.setting.Properties.Signed:
		return rows, "missing links are left out of the sum"
	case columns:
		return rows, "each agent keeps the share that it can no longer send"
	case evened:
		return rows, "each agent keeps the weight of its missing links, in both directions so that the weights stay balanced"
	}
	return rows, "each agent keeps the weight of its missing links"
}

func (s *Schedule) pushesMass() bool {
	_, pushes := s.setting.Strategy.(learn.PushesMass)
	return pushes
}

// needsBalance reports whether the strategy refuses weights whose columns do not
// sum to 1, as a one-way cut would leave them.
func (s *Schedule) needsBalance() bool {
	checker, ok := s.setting.Strategy.(learn.Checker)
	return ok && checker.Check(learn.Network{FewestNeighbours: s.setting.Graph.Agents(), Consensus: true, RowStochastic: true}) != nil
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
