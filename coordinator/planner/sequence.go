package planner

import (
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/agent/strategy"
	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// sequenced reports whether each round has a graph of its own.
func (p *Plan) sequenced() bool { return p.turns != nil || p.Program.Peers > 0 }

// checkSequence refuses what cannot run on a sequence of graphs.
func (p *Plan) checkSequence() error {
	s := p.Scenario
	_, fragile := s.Strategy.Value.(learn.Fragile)
	_, tracks := s.Strategy.Value.(*strategy.GradientTracking)
	switch sampled := p.Program.Peers > 0; {
	case !p.sequenced():
		return nil
	case sampled && p.turns != nil:
		return section.Errorf("graph.peers", "the graph is a sequence already; give only one of peers and one_peer")
	case p.Subspace == nil || !p.Subspace.IsConsensus():
		return section.Errorf("graph", "a sequence of graphs needs a task that learns, and the consensus subspace")
	case s.Weights.Kind != p.sequenceRule() || !p.Properties.RowStochastic:
		return section.Errorf("weights", "each graph of a sequence has weights of its own; leave this section out")
	case !p.linear() || fragile && (sampled || !tracks):
		return section.Errorf("strategy", "%s cannot run on this sequence of graphs; use atc, cta or dgd or, unless peers are sampled, gradient-tracking", s.Strategy.Kind)
	case s.Compression.Kind != "":
		return section.Errorf("compression", "it needs every link to carry every frame, which a sequence of graphs does not; leave one of the two out")
	}
	p.Notes = append(p.Notes, "Each round uses only some links, with weights of its own. The weights that are shown are those of all the links together.")
	if p.Program.Peers > 0 && slices.ContainsFunc(p.Graph.Neighbours, func(n []int) bool { return len(n) != len(p.Graph.Neighbours[0]) }) {
		p.Notes = append(p.Notes, "Where degrees differ, sampled peers make some agents count for more than others, which the optimum that errors are measured from does not allow for.")
	}
	return nil
}

// sequenceRule weighs all the links of a sequence together, for the planner alone.
func (p *Plan) sequenceRule() string {
	if p.Graph.Directed {
		return "uniform"
	}
	return "metropolis"
}

// listTurns gives each agent its receivers and its Metropolis weights in each graph of the sequence.
func (p *Plan) listTurns() {
	for _, links := range p.turns {
		g := graph.New(p.Names, links, p.Graph.Directed)
		turns := make([]plan.Turn, len(p.Agents))
		for k, heard := range g.Neighbours {
			turns[k].From = heard
			for _, l := range heard {
				turns[k].Weights = append(turns[k].Weights, 1/float64(1+max(len(heard), len(g.Neighbours[l]))))
				turns[l].To = append(turns[l].To, k)
			}
		}
		for k, turn := range turns {
			p.Agents[k].Turns = append(p.Agents[k].Turns, turn)
		}
	}
}
