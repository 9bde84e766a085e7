package planner

import (
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/agent/strategy"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/internal/linalg"
	"github.com/psimesh/psimesh/internal/random"
	"github.com/psimesh/psimesh/proto/section"
)

// packStrategy runs first, since packing loads a user's program, and again once the planner has completed the section.
func (p *Plan) packStrategy() (err error) {
	p.Program.Strategy, err = p.Scenario.Strategy.Pack(p.options.Files)
	return section.Within("strategy", err)
}

// drawStepSizes resolves a step size that differs by agent.
func (p *Plan) drawStepSizes() (err error) {
	s := p.Scenario
	options := s.Strategy.Value.Common()
	if options.StepSizes.Values == nil {
		return nil
	}
	if _, ok := s.Strategy.Value.(learn.Seeker); !ok {
		return section.Errorf("strategy.step_size", "the strategy %s takes one step size for all agents", s.Strategy.Kind)
	}
	key := random.NewKey(s.Seed, "strategy.step_size")
	options.AgentSteps, err = options.StepSizes.Draw(p.Names, func(agent int) float64 { return key.At(agent, 0, 0).Rand().Float64() })
	if err != nil {
		return section.Within("strategy.step_size", err)
	}
	options.StepSize = slices.Max(options.AgentSteps)
	return nil
}

func (p *Plan) stepsInARound() []float64 {
	options := p.Scenario.Strategy.Value.Common()
	steps := options.EachStepSize(len(p.Names))
	linalg.Scale(steps, float64(options.Steps()))
	return steps
}

// matchRule ties the rules that are part of a recursion to the strategy.
func (p *Plan) matchRule() error {
	s := p.Scenario
	switch rule := s.Weights.Value.(type) {
	case *weights.Adaptive:
		atc, ok := s.Strategy.Value.(*strategy.ATC)
		if !ok || s.Compression.Kind != "" {
			return section.Errorf("weights", "the adaptive rule compares the neighbours' ψ with the last estimate, so it needs the strategy atc, without compression")
		}
		atc.Nu = rule.Nu
		p.Weights.Learnt = true
	case *weights.Smooth:
		if _, covered := recursions[s.Strategy.Kind]; !covered {
			return section.Errorf("weights", "the smooth rule needs the strategy atc, cta or dgd, since the others bring agents to agree whatever the weights")
		}
		if schedule := s.Strategy.Value.Common().Schedule; schedule != "" && schedule != learn.ScheduleConstant {
			return section.Errorf("strategy.schedule", "the smooth rule's weights are made for one step size, so that must stay constant")
		}
		if laziness := strategy.LazinessOf(s.Strategy.Value); laziness != nil && laziness.Lazy == strategy.LazyAlways {
			return section.Errorf("strategy.lazy", "under the smooth rule this would only halve η; lower that instead")
		}
	}
	return nil
}

// checkExchanges refuses the key where a strategy has no weighted sum to repeat.
func (p *Plan) checkExchanges() error {
	s := p.Scenario
	if s.Strategy.Value.Common().Combinations > 1 && !p.linear() {
		return section.Errorf("strategy.exchanges", "%s does more here than take a weighted sum, so there is none to repeat; use atc with fixed weights", s.Strategy.Kind)
	}
	return nil
}

// IgnoresWeights reports whether the strategy makes no use of the weights.
func (p *Plan) IgnoresWeights() bool { return !learn.UsesWeights(p.Scenario.Strategy.Value) }

// Contraction returns ‖A − P_U‖₂, or nil where the agents do not combine with the one matrix A.
func (p *Plan) Contraction() *float64 {
	if p.IgnoresWeights() || p.sequenced() || p.Weights.Learnt {
		return nil
	}
	return new(p.Properties.Contraction)
}

func (p *Plan) linear() bool {
	_, linear := p.Scenario.Strategy.Value.(learn.Linear)
	_, exchanges := p.Scenario.Strategy.Value.(learn.Exchanger)
	return linear && !exchanges && !p.adaptive()
}

func (p *Plan) hasHub() bool {
	for k := 1; k < len(p.Names); k++ {
		if !p.Graph.Hears(0, k) || !p.Graph.Hears(k, 0) {
			return false
		}
	}
	return true
}

func (p *Plan) checkStrategy() error {
	if checker, ok := p.Scenario.Strategy.Value.(learn.Checker); ok {
		fewest := slices.MinFunc(p.Graph.Neighbours, func(a, b []int) int { return len(a) - len(b) })
		return section.Within("strategy", checker.Check(learn.Network{
			Directed: p.Graph.Directed, OneWay: p.Graph.Directed && len(p.Graph.Components()) > 1, FewestNeighbours: len(fewest), Hub: p.hasHub(),
			Consensus: p.Subspace == nil || p.Subspace.IsConsensus(), Blocks: p.Weights.Blocks(), Alone: p.Properties.Identity,
			Symmetric: p.Properties.Symmetric, Signed: p.Properties.Signed, Compression: p.Scenario.Compression.Kind,
			RowStochastic: p.Properties.RowStochastic, ColumnStochastic: p.Properties.ColumnStochastic,
		}))
	}
	return nil
}

// prober is a strategy that runs a user's program, and can try whether its answers repeat.
type prober interface {
	Probe(files section.Files, dim int, neighbours [][]int) (notes []string, err error)
}

func (p *Plan) probeStrategy() error {
	strategy, ok := p.Scenario.Strategy.Value.(prober)
	if !ok {
		return nil
	}
	notes, err := strategy.Probe(p.options.Files, p.dims[0], p.Graph.Neighbours)
	p.Notes = append(p.Notes, notes...)
	return section.Within("strategy", err)
}
