package planner

import (
	"cmp"
	"context"
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

func (p *Plan) buildSubspace() (err error) {
	s := p.Scenario
	if p.autoregressive() {
		if s.Subspace.Kind != "consensus" {
			return section.Errorf("subspace", "the %s task learns nothing, and so has no subspace; leave this key out", s.Task.Kind)
		}
		return nil
	}
	if laplacian, ok := s.Subspace.Value.(*subspace.Laplacian); ok && p.options.Stored == nil {
		rule := cmp.Or[weights.Rule](s.Weights.Value, &weights.LeastError{})
		if err := weights.CheckLaplacianSize(p.Graph, laplacian.Rank, rule); err != nil {
			return section.Within("weights", err)
		}
	}
	if p.Subspace, err = s.Subspace.Value.Build(subspace.Setting{Graph: p.Graph, Dims: p.dims, Files: p.options.Files}); err != nil {
		return section.Within("subspace", err)
	}
	p.Notes = append(p.Notes, p.Subspace.Notes...)
	p.Basis = p.Subspace.Basis.RawMatrix().Data
	if stored := p.options.Stored; stored != nil && len(stored.Basis) == len(p.Basis) {
		copy(p.Basis, stored.Basis)
	}
	return nil
}

func (p *Plan) pushesMass() bool {
	_, ok := p.Scenario.Strategy.Value.(learn.PushesMass)
	return ok
}

// chooseRule fills in the weights section where the user left it out.
func (p *Plan) chooseRule() (err error) {
	s := p.Scenario
	_, exponential := s.Graph.Value.(*graph.Exponential)
	switch {
	case s.Weights.Kind != "":
	case p.autoregressive():
		const paperRho = 0.9
		s.Weights = section.Choice[weights.Rule]{Kind: "metropolis", Value: &weights.Metropolis{Rho: paperRho}}
	case p.pushesMass():
		s.Weights, err = weights.Kinds.Choose("out-degree")
	case p.asynchronous() && p.Graph.Directed: // they are not used, and these always exist
		s.Weights, err = weights.Kinds.Choose("uniform")
	case p.sequenced() || exponential && p.Subspace.IsConsensus():
		s.Weights, err = weights.Kinds.Choose(p.sequenceRule())
	case p.Subspace.IsConsensus():
		s.Weights, err = weights.Kinds.Choose("metropolis")
	default:
		s.Weights, err = weights.Kinds.Choose("least-error")
	}
	return err
}

func (p *Plan) buildWeights(ctx context.Context) (err error) {
	if err := p.chooseRule(); err != nil {
		return section.Within("weights", err)
	}
	p.Weights = p.storedWeights()
	if p.Weights == nil {
		setting := weights.Setting{
			Graph: p.Graph, Subspace: p.Subspace, Dims: p.dims, Rounds: int(p.Scenario.Rounds),
			Files: p.options.Files, Progress: p.options.Progress, StepSizes: p.stepsInARound(),
			Noise: func() ([]weights.Noise, error) { return p.noise(ctx) },
		}
		if p.Weights, err = p.Scenario.Weights.Value.Build(ctx, setting); err != nil {
			return section.Within("weights", err)
		}
	}
	if err := p.useGraph(p.Weights.Graph); err != nil {
		return err
	}
	p.Notes = append(p.Notes, p.Weights.Notes...)
	p.Properties = weights.Inspect(p.Weights, p.Subspace)
	if p.Properties.Estimated && p.Contraction() != nil {
		p.Notes = append(p.Notes, "On a network this large the contraction is an estimate, and may be nearer 1.")
	}
	if p.pushesMass() {
		return section.Within("weights", p.Properties.PushSumErr())
	}
	return section.Within("weights", p.Properties.Err())
}

// storedWeights spares a resumed run the search. It returns nil where there are
// none, or where the rule brings a graph of its own.
func (p *Plan) storedWeights() *weights.Matrix {
	if p.options.Stored == nil {
		return nil
	}
	m := &weights.Matrix{Graph: p.Graph, Dims: p.dims, Rows: make([]plan.Row, len(p.dims))}
	for k, agent := range p.options.Stored.Agents {
		if !slices.Equal(agent.Neighbours, p.Graph.Neighbours[k]) || agent.Shard.Dim != p.dims[k] {
			return nil
		}
		m.Rows[k] = agent.Row
	}
	return m
}
