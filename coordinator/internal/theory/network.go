// Package theory works out what a run should reach: the constrained optimum, the
// steady-state error, a stable step size and the time to settle. Equation numbers
// are those of Nassif, Vlaski and Sayed, "Distributed inference over networks
// under subspace constraints".
package theory

import (
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/coordinator/subspace"
)

// all returns the costs as Ts, or nil unless every one is.
func all[T any](costs []learn.Cost) []T {
	typed := make([]T, len(costs))
	for k, cost := range costs {
		var ok bool
		if typed[k], ok = cost.(T); !ok {
			return nil
		}
	}
	return typed
}

// reduced is the sum of the costs as a function of the coordinates z of w = Uz.
type reduced struct {
	costs   []learn.Expecter
	u       *subspace.Subspace
	offsets []int
	w, g    []float64
}

func newReduced(costs []learn.Expecter, u *subspace.Subspace) *reduced {
	offsets := subspace.Offsets(u.Dims)
	size := offsets[len(costs)]
	return &reduced{costs: costs, u: u, offsets: offsets, w: make([]float64, size), g: make([]float64, size)}
}

// gradient returns the gradient at z + t·direction.
func (r *reduced) gradient(z []float64, t float64, direction []float64) []float64 {
	at := make([]float64, len(z))
	for i := range at {
		at[i] = z[i] + t*direction[i]
	}
	r.u.Expand(r.w, at)
	for k, cost := range r.costs {
		cost.ExpectedGradient(r.of(k, r.w), r.of(k, r.g))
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

// of returns agent k's part of a stacked vector.
func (r *reduced) of(k int, stacked []float64) []float64 {
	return stacked[r.offsets[k]:r.offsets[k+1]:r.offsets[k+1]]
}
