package schedule

import (
	"context"
	"fmt"
	"slices"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/proto/plan"
)

// repair is the weights for an outage.
type repair struct {
	rows    []plan.Row // by agent; one that is empty stays as planned
	message string
}

// updateRepair finds weights for the current outage.
func (s *Schedule) updateRepair(ctx context.Context, round int) error {
	if s.setting.Coping.Repair == fault.Off || s.setting.Properties.Identity {
		return nil
	}
	chosen, err := s.chooseRepair(ctx)
	if err != nil {
		return err
	}
	// Agents that use no weights have none to tell of, but may still be split.
	if !learn.UsesWeights(s.setting.Strategy) {
		chosen.message = ""
		if !s.outage.none() && !s.outage.restless {
			chosen.message = s.split(s.liveGraph())
		}
	}
	if chosen.message != s.repair.message && chosen.message != "" {
		s.recordAction(round, EventRepair, chosen.message)
	}
	s.repair = chosen
	return nil
}

// chooseRepair returns the cheapest repair that meets the conditions on the weights.
func (s *Schedule) chooseRepair(ctx context.Context) (repair, error) {
	choice := s.setting.Coping.Repair
	switch {
	case s.outage.none() && (s.outage.restless || s.repair.message == ""):
		return repair{message: s.repair.message}, nil
	case s.outage.none():
		return repair{message: "the weights are restored"}, nil
	case s.setting.Subspace == nil:
		return s.foldWithoutSubspace(), nil
	case s.smoothed():
		return s.fold(), nil // which is I − μηL for the surviving graph
	case s.setting.Properties.Perron != nil:
		return s.repairUnbalanced(ctx)
	case s.pushesMass() && s.outage.varying:
		return s.applyRule(ctx, s.sequenceRule())
	case s.pushesMass():
		return s.foldMass(), nil
	case choice == fault.RepairRedesign:
		return s.cachedRepair(ctx, s.redesign)
	case s.outage.varying && s.sequenceRule() != nil:
		return s.applyRule(ctx, s.sequenceRule())
	}
	maySolve := choice != fault.RepairLocal && !s.outage.restless
	if s.canFold() {
		folded := s.fold()
		if !maySolve || !s.disconnects(folded.rows) {
			return folded, nil
		}
	}
	if maySolve || choice != fault.RepairLocal && s.cliquesFail() {
		return s.cachedRepair(ctx, s.redesign)
	}
	return s.cachedRepair(ctx, func(context.Context) (repair, error) {
		return repair{s.overCliques(s.survivors()), "the weights are rebuilt locally, from cliques of agents that still hear one another"}, nil
	})
}

func (s *Schedule) smoothed() bool {
	_, smooth := s.setting.Rule.(*weights.Smooth)
	return smooth
}

// sequenceRule returns the rule that gives each graph of a sequence its weights,
// or nil if none can without a solver.
func (s *Schedule) sequenceRule() weights.Rule {
	p := s.setting.Properties
	switch s.setting.Rule.(type) {
	case *weights.Metropolis, *weights.Laplacian:
		return s.setting.Rule
	}
	switch {
	case s.pushesMass():
		return &weights.OutDegree{}
	case p.Symmetric && !p.Signed && !s.setting.Weights.Blocks() && s.setting.Subspace.IsConsensus():
		return &weights.Metropolis{Rho: 1}
	}
	return nil
}

// applyRule gives the present graph its own weights.
func (s *Schedule) applyRule(ctx context.Context, rule weights.Rule) (repair, error) {
	present := &graph.Graph{Names: s.setting.Graph.Names, Neighbours: s.survivors()}
	if _, oneWay := rule.(*weights.OutDegree); oneWay {
		present = s.liveGraph()
	}
	matrix, err := rule.Build(ctx, weights.Setting{Graph: present, Subspace: s.setting.Subspace})
	if err != nil {
		return repair{}, fmt.Errorf("making weights for a graph of the sequence: %w", err)
	}
	for k, row := range matrix.Rows {
		matrix.Rows[k] = s.padRow(k, row, present.Neighbours[k])
	}
	if !s.outage.restless {
		return repair{matrix.Rows, "the rule is applied to the surviving graph" + s.splitNote(present)}, nil
	}
	return repair{matrix.Rows, "each graph of the sequence has its own weights"}, nil
}

// survivors returns for each agent the neighbours that it hears and is heard by.
func (s *Schedule) survivors() [][]int {
	mutual := make([][]int, s.setting.Graph.Agents())
	for k, neighbours := range s.setting.Graph.Neighbours {
		mutual[k] = slices.DeleteFunc(slices.Clone(neighbours), func(l int) bool { return !s.bothWays(l, k) })
	}
	return mutual
}

// bothWays reports whether k and its neighbour l hear each other now.
func (s *Schedule) bothWays(l, k int) bool {
	g := s.setting.Graph
	return s.outage.carries(l, k) && s.outage.carries(k, l) && (!g.Directed || g.Hears(l, k))
}

// liveGraph returns the directed graph of the links that carry frames now.
func (s *Schedule) liveGraph() *graph.Graph {
	return s.subgraph(s.outage.carries)
}

func (s *Schedule) subgraph(keep func(from, to int) bool) *graph.Graph {
	whole := s.setting.Graph
	g := &graph.Graph{Names: whole.Names, Neighbours: make([][]int, whole.Agents()), Directed: true}
	for k, neighbours := range whole.Neighbours {
		g.Neighbours[k] = slices.DeleteFunc(slices.Clone(neighbours), func(l int) bool { return !keep(l, k) })
	}
	return g
}
