// Package theory works out what a run should reach: the constrained optimum, the
// steady-state error, a stable step size and the time to settle. Equation numbers
// are those of Nassif, Vlaski and Sayed, "Distributed inference over networks
// under subspace constraints".
package theory

import (
	"math"
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/internal/linalg"
)

// all returns the costs as Ts, or nil unless every one is.
func all[T any](costs []learn.Cost) []T {
	typed := make([]T, len(costs))
	for k, cost := range costs {
		var ok bool
		typed[k], ok = cost.(T)
		if !ok {
			return nil
		}
	}
	return typed
}

// coordinates maps z to the stacked estimates w = Uz, and back by Uᵀ.
type coordinates interface {
	Dimension() int
	Expand(w, z []float64)
	Reduce(z, w []float64)
}

// unconstrained is the space of so many entries, with no constraint.
type unconstrained int

func (n unconstrained) Dimension() int      { return int(n) }
func (unconstrained) Expand(w, z []float64) { copy(w, z) }
func (unconstrained) Reduce(z, w []float64) { copy(z, w) }

// reduced is the smooth part of an objective, as a function of the coordinates z.
type reduced struct {
	objective Objective
	costs     []learn.Expecter
	u         coordinates
	offsets   []int
	w, g      []float64
	// Once stop is closed every gradient is NaN, which ends any search.
	stop <-chan struct{}
}

func newReduced(o Objective) *reduced {
	offsets := subspace.Offsets(o.Subspace.Dims)
	size := offsets[len(o.Costs)]
	r := &reduced{objective: o, costs: all[learn.Expecter](o.Costs), u: o.Subspace, offsets: offsets, w: make([]float64, size), g: make([]float64, size)}
	if o.Smoothing != nil {
		r.u = unconstrained(size)
	}
	return r
}

// gradient returns the gradient at z + t·direction.
func (r *reduced) gradient(z []float64, t float64, direction []float64) []float64 {
	at := make([]float64, len(z))
	for i := range at {
		at[i] = z[i] + t*direction[i]
	}
	r.u.Expand(r.w, at)
	for k, cost := range r.costs {
		select {
		case <-r.stop:
			return slices.Repeat([]float64{math.NaN()}, len(z))
		default:
		}
		cost.ExpectedGradient(r.agentPart(k, r.w), r.agentPart(k, r.g))
		linalg.Scale(r.agentPart(k, r.g), r.objective.share(k))
	}
	if smoothing := r.objective.Smoothing; smoothing != nil {
		for k, neighbours := range r.objective.Graph.Neighbours {
			own, g := r.agentPart(k, r.w), r.agentPart(k, r.g)
			for _, l := range neighbours {
				for d, other := range r.agentPart(l, r.w) {
					g[d] += smoothing.Eta * (own[d] - other)
				}
			}
		}
	}
	r.u.Reduce(at, r.g)
	return at
}

// curvature returns the Hessian at z times direction, by central differences over a step of t.
func (r *reduced) curvature(z []float64, t float64, direction []float64) []float64 {
	ahead, behind := r.gradient(z, t, direction), r.gradient(z, -t, direction)
	for i := range ahead {
		ahead[i] = (ahead[i] - behind[i]) / (2 * t)
	}
	return ahead
}

// agentPart returns agent k's part of a stacked vector.
func (r *reduced) agentPart(k int, stacked []float64) []float64 {
	return stacked[r.offsets[k]:r.offsets[k+1]:r.offsets[k+1]]
}
