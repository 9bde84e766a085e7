package planner

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/coordinator/internal/theory"
	"github.com/psimesh/psimesh/proto/section"
)

// plainDiffusion reports whether agents run recursion (7) and nothing else.
func (p *Plan) plainDiffusion() bool {
	s := p.Scenario
	return s.Strategy.Kind == "atc" && s.Strategy.Value.Common().Plain() && s.Compression.Kind == ""
}

// SureToSettle returns the round by which the transient has surely died, or 0
// where theory does not cover the strategy.
func (p *Plan) SureToSettle() int {
	if !p.plainDiffusion() {
		return 0
	}
	return p.Prediction.SettleRounds
}

func (p *Plan) findOptimum() (err error) {
	p.Optimum, err = theory.Optimum(p.costs, p.Subspace)
	switch {
	case err == nil:
		return nil
	case p.Problem.Unproven && errors.Is(err, theory.ErrNoOptimum) && p.costsAnswer():
		p.Notes = append(p.Notes, "No unique minimiser of the costs was found, so the error from it cannot be shown.")
		return nil
	}
	// A gradient cannot return an error, so a task that knows the cause keeps it.
	return section.Within("task", cmp.Or(closeSection(p.Scenario.Task.Value), err))
}

// costsAnswer tells a hard problem from a user's program that failed during the search.
func (p *Plan) costsAnswer() bool {
	gradient := make([]float64, p.dims[0])
	p.costs[0].(learn.Expecter).ExpectedGradient(make([]float64, p.dims[0]), gradient)
	return !math.IsNaN(gradient[0])
}

func (p *Plan) predict() error {
	if err := p.findOptimum(); err != nil {
		return err
	}
	options := p.Scenario.Strategy.Value.Common()
	fromOptimum := options.Start == learn.StartOptimum
	if fromOptimum && p.Optimum == nil {
		return section.Errorf("strategy.start", "the %s task has no known optimum to start from", p.Scenario.Task.Kind)
	}
	if p.Problem.Unproven && p.Optimum == nil {
		return nil
	}
	p.Prediction = theory.Predict(theory.Model{
		Costs: p.costs, Shards: p.Problem.Shards, Optimum: p.Optimum, Subspace: p.Subspace, Weights: p.Weights,
		Properties: p.Properties, StepSize: options.StepSize, Seed: p.Scenario.Seed, FromOptimum: fromOptimum,
	})
	if !p.plainDiffusion() {
		// The transient's length still guides the observer, though it is no promise.
		p.Prediction = theory.Prediction{SettleRounds: p.Prediction.SettleRounds}
	}
	if stable := p.Prediction.StableStep; stable > 0 && options.StepSize > stable {
		p.Notes = append(p.Notes, fmt.Sprintf("The step size %g may diverge: only those below %.3g are sure to be stable.", options.StepSize, stable))
	}
	return nil
}
