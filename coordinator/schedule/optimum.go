package schedule

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/coordinator/internal/theory"
)

// optimum is the point that errors are measured from. Its lists are by agent.
type optimum struct {
	byzantine []bool
	leftOut   []bool      // whose costs do not count
	unheard   [][]int     // the missing links, where the point depends on them
	point     [][]float64 // nil where it is the plan's
	shift     float64     // the point's mean squared distance from the plan's
}

// move is where the optimum lies from a round on.
type move struct {
	round int
	moved bool // from the plan's
	shift float64
}

// maxMoves bounds the latest ones, which are kept since a run that diverges ends behind its schedule.
const maxMoves = 4096

// moveIn returns the one in force in a round.
func (s *Schedule) moveIn(round int) move {
	for _, m := range slices.Backward(s.moves) {
		if m.round <= round {
			return m
		}
	}
	return move{}
}

// updateOptimum moves w* to the optimum of the agents that are honest and there to stay.
func (s *Schedule) updateOptimum(round int) {
	n := s.setting.Graph.Agents()
	var byzantine, leftOut []bool
	for _, e := range s.entries {
		if e.isByzantine() {
			agents := scopeOf(e.acting).Agents
			byzantine, leftOut = addToSet(byzantine, n, agents), addToSet(leftOut, n, agents)
		} else if !is[fault.Restless](e) {
			leftOut = addToSet(leftOut, n, e.absent.Agents)
		}
	}
	s.optimum.byzantine = byzantine
	if s.setting.Averages && round > 1 {
		// A start that has been mixed in stays in the network, whatever becomes of its agent.
		leftOut = addToSet(nil, n, slices.DeleteFunc(members(leftOut), func(k int) bool { return !valueAt(s.optimum.leftOut, k) }))
		if slices.Equal(leftOut, s.optimum.leftOut) {
			return
		}
	}
	var unheard [][]int
	dependsOnLinks := s.smoothed() || s.setting.Properties.Perron != nil
	if dependsOnLinks && !s.outage.restless && s.repair.rows != nil {
		unheard = s.outage.unheard
	}
	if slices.Equal(leftOut, s.optimum.leftOut) && slices.EqualFunc(unheard, s.optimum.unheard, slices.Equal) {
		return
	}
	before := s.optimum.point
	s.optimum = optimum{byzantine: byzantine, leftOut: leftOut, unheard: unheard}
	if (leftOut != nil || unheard != nil) && s.setting.Optimum != nil {
		s.solveOptimum(round)
	}
	s.moves = append(s.moves[max(len(s.moves)+1-maxMoves, 0):], move{round, s.optimum.point != nil, s.optimum.shift})
	if before != nil && s.optimum.point == nil {
		s.recordAction(round, EventOptimum, "errors are measured from the whole network's optimum again")
	}
}

func (s *Schedule) solveOptimum(round int) {
	agents := nonMembers(s.optimum.leftOut, len(s.setting.Costs))
	if len(agents) == 0 {
		return
	}
	objective := theory.Objective{Costs: s.setting.Costs, Subspace: s.setting.Subspace, Graph: s.setting.Graph}
	if s.optimum.unheard != nil {
		objective.Graph = s.subgraph(s.bothWays)
	}
	// A round's changes are worked out whole or not at all, so this search is not cut short.
	solved, err := objective.Weighted(s.setting.Rule, s.perron(), s.setting.Strategy).Restrict(agents).Minimiser(context.Background())
	if err != nil || solved == nil {
		s.recordAction(round, EventOptimum, "the remaining agents have no one optimum, so errors are still measured from the whole network's")
		return
	}
	point, moved, size := make([][]float64, len(s.setting.Optimum)), 0.0, 0.0
	var planned [][]float64
	for i, k := range agents {
		point[k] = solved[i]
		planned = append(planned, s.setting.Optimum[k])
		for d, v := range s.setting.Optimum[k] {
			moved, size = max(moved, math.Abs(v-solved[i][d])), max(size, math.Abs(v))
		}
	}
	// With a common target the optimum moves only by rounding, and nobody need be told.
	if moved > 1e-13*size {
		s.optimum.point = point
		s.optimum.shift = theory.Apart(solved, planned)
		message := "errors are measured from the optimum of the %d agents that are up and honest"
		if s.setting.Averages {
			message = "errors are measured from the mean of the starts of the %d agents that have taken part honestly"
		}
		s.recordAction(round, EventOptimum, fmt.Sprintf(message, len(agents)))
	}
}
