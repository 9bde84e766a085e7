package planner

import (
	"cmp"
	"fmt"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/coordinator/theory"
	"github.com/psimesh/psimesh/proto/section"
)

// plainDiffusion reports whether agents run recursion (7) and nothing else.
func (p *Plan) plainDiffusion() bool {
	s := p.Scenario
	return s.Strategy.Kind == "atc" && s.Strategy.Value.Common().Plain() && s.Compression.Kind == ""
}

func (p *Plan) predict() (err error) {
	options := p.Scenario.Strategy.Value.Common()
	if p.Subspace != nil {
		if p.Optimum, err = theory.Optimum(p.costs, p.Subspace); err != nil {
			// A gradient cannot return an error, so a task that knows the cause keeps it.
			return section.Within("task", cmp.Or(closeSection(p.Scenario.Task.Value), err))
		}
	}
	fromOptimum := options.Start == learn.StartOptimum
	if fromOptimum && p.Optimum == nil {
		return section.Errorf("strategy.start", "the %s task has no known optimum to start from", p.Scenario.Task.Kind)
	}
	p.Prediction = theory.Predict(theory.Model{
		Costs: p.costs, Shards: p.Problem.Shards, Optimum: p.Optimum, Subspace: p.Subspace, Weights: p.Weights,
		Properties: p.Properties, StepSize: options.StepSize, Seed: p.Scenario.Seed, FromOptimum: fromOptimum,
	})
	if !p.plainDiffusion() {
		p.Prediction.MSD, p.Prediction.MSDTarget, p.Prediction.Method = 0, 0, ""
	}
	if stable := p.Prediction.StableStep; stable > 0 && options.StepSize > stable {
		p.Notes = append(p.Notes, fmt.Sprintf("The step size %g may diverge: only those below %.3g are sure to be stable.", options.StepSize, stable))
	}
	return nil
}
