package design

import (
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/internal/linalg"
)

const (
	// boundaryShare is how far a step goes towards the edge of the cone.
	boundaryShare = 0.9
	// The residuals of the Newton systems, as shares of the duality gap.
	predictorResidual = 0.3
	correctorResidual = 0.1
	// minParallelRows is the size from which the two sides are worth a goroutine each.
	minParallelRows = 150
)

// solver is the state of the interior-point method. L and γ are always feasible;
// the dual variables meet their equations only in the limit.
type solver struct {
	*common
	constraints *constraints
	newton      *newton
	sides       [2]*side
	order       float64 // the size of both cones together

	x   []float64 // the variables of L
	gap float64
}

func newSolver(p Problem) (*solver, error) {
	if err := p.CheckSize(); err != nil {
		return nil, err
	}
	// At the start, with γ = −1, the slacks are Q and 3Q, which puts these duals on the central path.
	lowerTrace := 0.75
	if p.Directed {
		p, lowerTrace = p.doubled(), 0.5 // where the two sides mirror each other
	}
	rows, rank := p.Basis.Dims()
	f := &common{rows: rows, half: p.half, pattern: newPattern(p), basis: p.Basis, projection: linalg.Product(p.Basis, p.Basis.T())}
	s := &solver{
		common: f, constraints: newConstraints(p, f.pattern), order: float64(2 * (rows - rank)),
		x: make([]float64, len(f.pattern.pairs)), gap: -1,
	}
	s.constraints.factorise()
	s.sides = [2]*side{lower: newSide(f, 1, 0, lowerTrace), upper: newSide(f, -1, 2, 1-lowerTrace)}
	s.newton = newNewton(s)
	s.each(func(_ int, side *side) {
		side.factoriseSlack(f.pattern.matrix(s.x), s.gap)
		side.factoriseDual(0)
	})
	return s, nil
}

// each runs work for both sides, which write nothing in common.
func (s *solver) each(work func(i int, side *side)) {
	if s.rows < minParallelRows {
		work(lower, s.sides[lower])
		work(upper, s.sides[upper])
		return
	}
	var both sync.WaitGroup
	both.Go(func() { work(lower, s.sides[lower]) })
	work(upper, s.sides[upper])
	both.Wait()
}

// step is a direction for L and γ, and the shares of it that keep X and S definite.
type step struct {
	x           []float64
	l           *linalg.Sparse
	gap         float64
	dual, slack float64
}

// duality returns the sum of ⟨X, S⟩ over the sides, after a step.
func (s *solver) duality(t step) float64 {
	l, sum := s.pattern.matrix(s.x), 0.0
	if t.l != nil {
		linalg.AddScaled(l.Values, t.slack, t.l.Values)
	}
	for _, side := range s.sides {
		level := side.offset - s.gap - t.slack*t.gap
		sum += side.pairing(side.dual, l, level) + t.dual*side.pairing(side.change, l, level)
	}
	return sum
}

// suboptimality estimates how far γ is below the best: the duality gap, and what the duals miss of their equations.
func (s *solver) suboptimality() float64 {
	miss, trace := make([]float64, len(s.x)), 0.0
	for _, side := range s.sides {
		s.pattern.sample(miss, side.sign, side.dual)
		trace += mat.Trace(side.dual)
	}
	s.constraints.project(miss, stepTolerance)
	// The miss counts times the distance to the best L. That is small once there is a
	// gap. Before, a verdict that there is none must allow for any distance.
	distance := 1.0
	if s.gap <= 0 {
		distance = 2 * (1 - s.gap) * math.Sqrt(float64(s.rows))
	}
	return (s.duality(step{}) + distance*linalg.Norm(miss)) / trace
}

// advance takes one predictor-corrector step, and reports whether rounding allowed it.
// The Newton systems get harder as the duality gap falls, so it aims little below the wanted one.
func (s *solver) advance(ctx context.Context, wanted float64) bool {
	duality := s.duality(step{})
	s.each(func(_ int, side *side) {
		side.invert()
		side.target.Zero()
	})
	s.newton.prepare()
	predictor := s.direction(ctx, nil, predictorResidual*duality, 1)

	left := s.duality(predictor) / duality
	centre := min(max(max(left*left, 0.1)*duality, wanted/2), duality) / s.order
	s.each(func(_ int, side *side) {
		side.target.Scale(centre, side.inverse)
		side.subtractResponse(side.target, side.change, predictor.l, predictor.gap)
	})
	corrector := s.direction(ctx, predictor.x, correctorResidual*duality, boundaryShare)
	return !math.IsNaN(corrector.dual+corrector.slack) && s.take(corrector)
}

// direction solves the Newton system for the sides' targets, from a guess if there is one.
func (s *solver) direction(ctx context.Context, guess []float64, residual, share float64) step {
	t := step{x: s.newton.solve(ctx, guess, residual)}
	t.l, t.gap = s.pattern.matrix(t.x), t.x[len(s.x)]
	var dual, slack [2]float64
	s.each(func(i int, side *side) {
		side.findChange(t.l, t.gap)
		dual[i], slack[i] = side.stepLimits(t.l, t.gap)
	})
	t.dual = min(1, share*min(dual[lower], dual[upper]))
	t.slack = min(1, share*min(slack[lower], slack[upper]))
	return t
}

// take moves along a step, shortening it where the estimate of its limit was too generous.
func (s *solver) take(t step) bool {
	x := slices.Clone(s.x)
	slack, ok := s.shorten(t.slack, func(share float64) func(*side) bool {
		copy(x, s.x)
		linalg.AddScaled(x, share, t.x)
		s.constraints.project(x, finalTolerance)
		l := s.pattern.matrix(x)
		return func(side *side) bool { return side.factoriseSlack(l, s.gap+share*t.gap) }
	})
	if !ok {
		return false
	}
	s.x = x
	s.gap += slack * t.gap
	dual, ok := s.shorten(t.dual, func(share float64) func(*side) bool {
		return func(side *side) bool { return side.factoriseDual(share) }
	})
	if ok {
		s.each(func(_ int, side *side) { linalg.AddScaled(linalg.Data(side.dual), dual, linalg.Data(side.change)) })
	}
	return ok
}

// shorten returns a share, up to the given one, at which both sides pass their test.
func (s *solver) shorten(share float64, testAt func(share float64) func(*side) bool) (float64, bool) {
	for range 12 {
		var passed [2]bool
		test := testAt(share)
		s.each(func(i int, side *side) { passed[i] = test(side) })
		if passed[lower] && passed[upper] {
			return share, true
		}
		share *= 0.7
	}
	return 0, false
}
