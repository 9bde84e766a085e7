package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/agent/strategy"
	"github.com/psimesh/psimesh/coordinator/internal/theory"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// recursions are the strategies that theory covers.
var recursions = map[string]theory.Recursion{"atc": theory.ATC, "cta": theory.CTA, "dgd": theory.DGD}

// recursion reports whether agents run one of those recursions and nothing else.
func (p *Plan) recursion() (theory.Recursion, bool) {
	s := p.Scenario
	recursion, covered := recursions[s.Strategy.Kind]
	covered = covered && p.Program.Timing.Mode != plan.Deadline
	return recursion, covered && s.Strategy.Value.Common().Plain() && s.Compression.Kind == "" && !p.adaptive() && !p.sequenced()
}

// plainDiffusion reports whether agents run recursion (7) and nothing else.
func (p *Plan) plainDiffusion() bool {
	recursion, covered := p.recursion()
	return covered && recursion == theory.ATC
}

func (p *Plan) adaptive() bool {
	_, adaptive := p.Scenario.Weights.Value.(*weights.Adaptive)
	return adaptive
}

// SureToSettle returns the round by which the transient has surely died, or 0
// where theory does not cover the strategy.
func (p *Plan) SureToSettle() int {
	if p.model == nil || p.startsElsewhere() {
		return 0
	}
	return p.Prediction.SettleRounds
}

// PredictedCurve returns the learning curve without faults up to a round, or nil if theory gives none.
func (p *Plan) PredictedCurve(rounds int) theory.Curve {
	if p.model == nil || p.startsElsewhere() {
		return nil
	}
	return theory.PredictCurve(*p.model, rounds, p.Scenario.Trials)
}

// Cost returns an agent's cost.
func (p *Plan) Cost(agent int) learn.Cost { return p.costs[agent] }

func (p *Plan) noise(ctx context.Context) ([]weights.Noise, error) {
	optimum, _ := theory.Optimum(ctx, p.costs, p.Subspace) // findOptimum reports why there is none
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return theory.Noise(p.costs, p.dims, optimum, p.Scenario.Seed)
}

func (p *Plan) findOptimum(ctx context.Context) (err error) {
	s := p.Scenario
	objective := theory.Objective{Costs: p.costs, Subspace: p.Subspace, Graph: p.Graph}.Weighted(s.Weights.Value, p.Properties.Perron, s.Strategy.Value)
	p.Optimum, err = objective.Minimiser(ctx)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil:
		p.noteReference(ctx, objective)
		return ctx.Err()
	case p.Problem.Unproven && errors.Is(err, theory.ErrNoOptimum) && p.costsAnswer():
		p.Notes = append(p.Notes, "No unique minimiser of the costs was found, so the error from it cannot be shown.")
		return nil
	}
	// A gradient cannot return an error, so a task that knows the cause keeps it.
	return section.Within("task", cmp.Or(closeSection(p.Scenario.Task.Value), err))
}

// noteReference says what errors are measured from, where that is not the plain optimum.
func (p *Plan) noteReference(ctx context.Context, objective theory.Objective) {
	if p.Optimum == nil || objective.Plain() && !p.adaptive() {
		return
	}
	if p.adaptive() {
		p.Notes = append(p.Notes, "Adaptive weights seek no one point where the agents' costs differ. Errors are measured from the plain optimum, and from the targets if there are any.")
		return
	}
	plain, err := theory.Optimum(ctx, p.costs, p.Subspace)
	if err != nil {
		return
	}
	apart := theory.Apart(plain, p.Optimum)
	if apart == 0 {
		p.Optimum = plain // as with one target for all
		return
	}
	sought := "Σ p_k μ_k J_k, with p the weights' left Perron vector"
	if objective.Smoothing != nil {
		sought = "Σ J_k + (η/2) wᵀLw"
	}
	p.Notes = append(p.Notes, fmt.Sprintf("Errors are measured from the point that this network seeks, the minimiser of %s. That is not the plain optimum, from which it lies %.1f dB.", sought, 10*math.Log10(apart)))
}

// costsAnswer tells a hard problem from a user's program that failed during the search.
func (p *Plan) costsAnswer() bool {
	gradient := make([]float64, p.dims[0])
	p.costs[0].(learn.Expecter).ExpectedGradient(make([]float64, p.dims[0]), gradient)
	return !math.IsNaN(gradient[0])
}

func (p *Plan) predict(ctx context.Context) error {
	if err := p.findOptimum(ctx); err != nil {
		return err
	}
	options := p.Scenario.Strategy.Value.Common()
	fromOptimum := options.Start == learn.StartOptimum
	if fromOptimum && p.Optimum == nil {
		return section.Errorf("strategy.start", "the %s task has no known optimum to start from", p.Scenario.Task.Kind)
	}
	if p.Problem.Unproven && p.Optimum == nil || p.averages() {
		return nil
	}
	_, smoothed := p.Scenario.Weights.Value.(*weights.Smooth)
	model := theory.Model{
		Costs: p.costs, Shards: p.Problem.Shards, Optimum: p.Optimum, Subspace: p.Subspace, Weights: p.Weights, Properties: p.Properties,
		StepSize: options.StepSize, StepSizes: options.AgentSteps, Smoothed: smoothed, Seed: p.Scenario.Seed, FromOptimum: fromOptimum,
	}
	if !p.predictRecursion(model) {
		// Asynchronous agents may have as far to go from the optimum, since the faster count for more.
		model.FromOptimum = fromOptimum && !p.asynchronous()
		// The length of diffusion's transient still guides the observer, though it is no promise.
		p.Prediction = theory.Prediction{SettleRounds: p.roundsFor(theory.Predict(model).SettleRounds)}
	}
	if stable := p.Prediction.StableStep; stable > 0 && options.StepSize > stable {
		p.Notes = append(p.Notes, fmt.Sprintf("The step size %g may diverge: only those below %.3g are sure to be stable.", options.StepSize, stable))
	}
	return nil
}

// predictRecursion reports whether theory covers the strategy itself.
func (p *Plan) predictRecursion(model theory.Model) bool {
	var covered bool
	model.Recursion, covered = p.recursion()
	if _, lms := p.costs[0].(learn.GaussianRegression); !covered || !lms && model.Recursion != theory.ATC {
		return false
	}
	if laziness := strategy.LazinessOf(p.Scenario.Strategy.Value); laziness != nil && laziness.Lazy == strategy.LazyAlways {
		model.Weights = p.Weights.Lazy()
	}
	prediction := theory.Predict(model)
	if prediction.Method == "" && model.Recursion != theory.ATC {
		return false
	}
	p.Prediction, p.model = prediction, &model
	return true
}
