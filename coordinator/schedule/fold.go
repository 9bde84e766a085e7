package schedule

import (
	"fmt"
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/proto/plan"
)

// fold moves the weight of each missing link to a diagonal. For weights that are
// not negative this is exact, and it touches only the agents at the outage's edge.
func (s *Schedule) fold() (rows []plan.Row, message string) {
	o, evened := s.outage, false
	parts, part := s.parts()
	switch {
	case s.setting.Weights.Blocks() || s.setting.Properties.Signed:
		// Only a task without a subspace gets here.
		return s.without(o.carries, nil), "missing links are left out of the sum"
	case s.pushesMass():
		// Mass that left its part could never come back.
		rows = s.without(func(l, k int) bool { return o.carries(l, k) && at(part, l) == at(part, k) }, func(l, _ int) int { return l })
		message = "each agent keeps the share that it can no longer send"
	default:
		balance := s.needsBalance()
		rows = s.without(func(l, k int) bool {
			oneWay := balance && o.carries(l, k) && !o.carries(k, l)
			evened = evened || oneWay
			return o.carries(l, k) && !oneWay
		}, func(_, k int) int { return k })
		if message = "each agent keeps the weight of its missing links"; evened {
			message += ", in both directions so that the weights stay balanced"
		}
	}
	if parts > 1 && !o.restless && s.setting.Subspace != nil {
		message += fmt.Sprintf("; no weights can bring all to the optimum, since the agents that are up form %d parts that cannot all reach one another", parts)
	}
	return rows, message
}

// without returns the rows that change if only some links are kept. The weight
// of each other link goes to the diagonal of its heir, if there is one.
func (s *Schedule) without(keep func(from, to int) bool, heir func(from, to int) int) []plan.Row {
	planned := s.setting.Weights.Rows
	rows := make([]plan.Row, len(planned))
	edit := func(k int) []float64 {
		if rows[k].Values == nil {
			rows[k] = plan.Row{Blocks: planned[k].Blocks, Values: slices.Clone(planned[k].Values)}
		}
		return rows[k].Values
	}
	for k, row := range planned {
		height := s.size(row, k)
		next := height * height
		for _, l := range s.setting.Graph.Neighbours[k] {
			first := next
			if next += height * s.size(row, l); keep(l, k) {
				continue
			}
			if clear(edit(k)[first:next]); heir != nil {
				edit(heir(l, k))[0] += row.Values[first]
			}
		}
	}
	return rows
}

// parts counts the groups of agents that are up and can all reach one another,
// and numbers each agent's. A time-varying graph need be connected only over
// time, so it counts as one.
func (s *Schedule) parts() (count int, of []int) {
	if s.outage.varying || s.outage.restless && !s.pushesMass() {
		return 1, nil
	}
	whole := s.setting.Graph
	g := &graph.Graph{Names: whole.Names, Neighbours: make([][]int, whole.Agents()), Directed: true}
	for k, neighbours := range whole.Neighbours {
		g.Neighbours[k] = slices.DeleteFunc(slices.Clone(neighbours), func(l int) bool { return !s.outage.carries(l, k) })
	}
	of = make([]int, whole.Agents())
	for _, component := range g.Components() {
		if !at(s.outage.down, component[0]) {
			count++
		}
		for _, k := range component {
			of[k] = component[0]
		}
	}
	return count, of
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
