package theory

import (
	"errors"
	"math"
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/internal/linalg"
	"github.com/psimesh/psimesh/internal/num"
)

var errSlowLasso = errors.New("the minimiser of the costs with their l1 penalty was not found, since they are too ill-conditioned; scale the features, or add a ridge term")

const (
	maxProximalSteps = 50_000
	maxDualSteps     = 50
)

func penalised(costs []learn.Cost) bool {
	return slices.ContainsFunc(costs, func(cost learn.Cost) bool { return learn.PenaltyOf(cost).L1 > 0 })
}

// proximalMap is the proximal map of Σ_i bound_i·|(Uz)_i|, found from its dual.
type proximalMap struct {
	*reduced
	bounds, dual []float64
}

func newProximalMap(r *reduced) *proximalMap {
	s := &proximalMap{reduced: r, bounds: make([]float64, len(r.w)), dual: make([]float64, len(r.w))}
	for k, cost := range r.objective.Costs {
		penalty := learn.PenaltyOf(cost)
		for d := range penalty.Entries {
			r.agentPart(k, s.bounds)[d] = r.objective.share(k) * penalty.L1
		}
	}
	return s
}

// shrink returns the map at v for a step of t, and how much it still moved in the
// last step of the dual. Each call goes on from the dual of the one before.
func (s *proximalMap) shrink(v []float64, t float64) (z []float64, moved float64) {
	z, before := make([]float64, len(v)), make([]float64, len(v))
	for step := 0; ; step++ {
		s.u.Reduce(z, s.dual)
		kernel.AddScaled(z, v, -t, z)
		linalg.AddScaled(before, -1, z)
		moved = linalg.Norm(before)
		if step > 0 && moved <= 1e-15*linalg.Norm(v) || step == maxDualSteps {
			return z, moved
		}
		copy(before, z)
		s.u.Expand(s.w, z)
		for i, bound := range s.bounds {
			s.dual[i] = min(max(s.dual[i]+s.w[i]/t, -bound), bound)
		}
	}
}

// penalisedMinimiser is FISTA, with backtracking and with restarts where the momentum points uphill.
func (r *reduced) penalisedMinimiser() ([]float64, error) {
	size := r.u.Dimension()
	shrinker := newProximalMap(r)
	z, ahead, v := make([]float64, size), make([]float64, size), make([]float64, size)
	curvature := 1e-3 * linalg.Norm(r.curvature(z, differenceStep, linalg.Generic(size))) / math.Sqrt(float64(size))
	run := 0.0
	for range maxProximalSteps {
		g := r.gradient(ahead, 0, ahead)
		if !num.Finite(linalg.Norm(g)) || !(curvature > 0) {
			return nil, errNotFinite
		}
		kernel.AddScaled(v, ahead, -1/curvature, g)
		next, uncertainty := shrinker.shrink(v, 1/curvature)
		step := difference(next, ahead)
		if linalg.Norm(step)+uncertainty <= 1e-14*linalg.Norm(v) {
			return next, nil
		}
		change := r.gradient(next, 0, next)
		linalg.AddScaled(change, -1, g)
		if linalg.Dot(change, step) > curvature*linalg.Dot(step, step) {
			curvature *= 2
			continue
		}
		kernel.AddScaled(z, next, -1, z) // the momentum
		run++
		if linalg.Dot(z, step) < 0 {
			run = 1
		}
		kernel.AddScaled(ahead, next, (run-1)/(run+2), z)
		z = next
	}
	return nil, errSlowLasso
}
