package planner

import (
	"context"
	"fmt"
	"slices"

	"github.com/psimesh/psimesh/agent"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/agent/strategy"
	"github.com/psimesh/psimesh/coordinator/internal/theory"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/internal/linalg"
	"github.com/psimesh/psimesh/proto/section"
)

func (p *Plan) averages() bool {
	_, ok := p.Scenario.Task.Value.(learn.Averaging)
	return ok
}

// checkAveraging refuses what acts through a cost. An averaging task has none, so agents would not seek the point that errors are measured from.
func (p *Plan) checkAveraging() error {
	if !p.averages() {
		return nil
	}
	s := p.Scenario
	if _, ok := s.Strategy.Value.(*strategy.ADMM); ok {
		return section.Errorf("strategy", "admm does not keep the mean of the starts, which the %s task seeks; use atc or, under loss, push-sum", s.Task.Kind)
	}
	if _, ok := s.Strategy.Value.(*strategy.GossipLearning); ok {
		return section.Errorf("strategy", "gossip-learning does not keep the mean of the starts, which the %s task seeks; use gossip", s.Task.Kind)
	}
	if s.Strategy.Value.Common().AgentSteps != nil {
		return section.Errorf("strategy.step_size", "the %s task takes no steps, so their sizes cannot weigh the agents; leave this key out", s.Task.Kind)
	}
	if _, ok := s.Weights.Value.(*weights.Smooth); ok {
		return section.Errorf("weights", "the smooth rule balances agreement against each agent's cost, and the %s task has none; use another rule", s.Task.Kind)
	}
	return nil
}

// readStarts puts those of a file into the shards.
func (p *Plan) readStarts(setting learn.Setting) error {
	file := p.Scenario.Strategy.Value.Common().StartFile.File
	if file == "" {
		return nil
	}
	shards := p.Problem.Shards
	widest := slices.MaxFunc(shards, func(a, b learn.Shard) int { return a.Dim - b.Dim })
	starts, notes, err := agent.ReadVectors(file, setting, widest.Dim)
	if err != nil {
		return section.Within("strategy.start.file", err)
	}
	p.Notes = append(p.Notes, notes...)
	for k := range shards {
		shards[k].Start = starts[k][:shards[k].Dim]
	}
	return nil
}

// chooseStart keeps a task that learns nothing from zero away from it.
func (p *Plan) chooseStart() error {
	s := p.Scenario
	options := s.Strategy.Value.Common()
	_, draws := p.costs[0].(learn.Starter)
	switch {
	case !draws && !p.averages() || options.Start != learn.StartZero || options.StartFile.File != "":
	case s.Given("strategy.start"):
		return section.Errorf("strategy.start", "from zero the %s task would learn nothing; use random, or a file", s.Task.Kind)
	default:
		options.Start = learn.StartRandom
	}
	return nil
}

// startsElsewhere reports whether agents start neither at zero nor at the optimum, as theory's transient assumes.
func (p *Plan) startsElsewhere() bool {
	start := p.Scenario.Strategy.Value.Common().Start
	return start != learn.StartOptimum && (start == learn.StartRandom || p.Problem.Shards[0].Start != nil)
}

// notePooledFit says when counting agents alike leads far from the fit to all rows together.
func (p *Plan) notePooledFit(ctx context.Context) error {
	const far = 0.1
	if p.Optimum == nil || p.Problem.PooledShares == nil || !p.Subspace.IsConsensus() {
		return nil
	}
	pooled, err := theory.Objective{Costs: p.costs, Subspace: p.Subspace, Shares: p.Problem.PooledShares}.Minimiser(ctx)
	if err != nil {
		return nil //nolint:nilerr // there is then nothing to compare with
	}
	apart := slices.Clone(p.Optimum[0])
	linalg.AddScaled(apart, -1, pooled[0])
	if share := linalg.Norm(apart) / linalg.Norm(pooled[0]); share > far {
		p.Notes = append(p.Notes, fmt.Sprintf("Agents count alike though their rows differ in number, which puts the optimum %.0f%% away from the fit to all rows pooled. "+
			"task.data.weigh: rows seeks that fit.", 100*share))
	}
	return nil
}
