package theory

import (
	"context"
	"errors"
	"math"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/internal/linalg"
	"github.com/psimesh/psimesh/internal/num"
)

// ErrNoOptimum says that the costs have no one minimiser in the subspace.
var ErrNoOptimum = errors.New("the costs have no unique minimiser in the subspace: a feature is constant or a mix of others, " +
	"there are fewer rows than features, or the classes can be separated exactly; add a ridge term or drop the feature")

var errNotFinite = errors.New("the costs' gradient is not a finite number; scale the data down")

const (
	// Up to maxDenseNewton dimensions the Hessian is formed, which makes the result
	// independent of the scale of the features. Up to maxDenseFallback it is formed
	// if conjugate gradients fail.
	maxDenseNewton   = 160
	maxDenseFallback = 1500
	maxNewtonSteps   = 150
)

// Optimum returns each agent's part of w*, the minimiser of Σ J_k over the
// subspace (equation 48), or nil if some cost does not know its true gradient.
func Optimum(ctx context.Context, costs []learn.Cost, u *subspace.Subspace) ([][]float64, error) {
	return Objective{Costs: costs, Subspace: u}.Minimiser(ctx)
}

func (r *reduced) minimiser() ([]float64, error) {
	size := r.u.Dimension()
	if size == 0 {
		return nil, nil
	}
	if size > maxDenseNewton {
		if z, err := r.newton(&matrixFree{reduced: r}); err == nil || size > maxDenseFallback {
			return z, err
		}
	}
	return r.newton(&whitener{reduced: r})
}

// inverter applies the inverse of the Hessian.
type inverter interface {
	// refresh moves to the Hessian at z, where the gradient is g.
	refresh(z, g []float64) error
	solve(z, g []float64) ([]float64, error)
}

// newton runs Newton's method from 0 until rounding stops it, keeping a Hessian for as long as it serves.
func (r *reduced) newton(hessian inverter) ([]float64, error) {
	z := make([]float64, r.u.Dimension())
	g := r.gradient(z, 0, z)
	stale, quadratic, first, last := true, true, 0.0, math.Inf(1)
	for range maxNewtonSteps {
		if norm := linalg.Norm(g); !num.Finite(norm) {
			return nil, errNotFinite
		}
		if stale {
			if err := hessian.refresh(z, g); err != nil {
				return nil, err
			}
		}
		step, err := hessian.solve(z, g)
		if err != nil {
			return nil, err
		}
		// The decrement is the distance to the minimiser in the Hessian's norm.
		decrement := math.Sqrt(max(linalg.Dot(step, g), 0))
		first = max(first, decrement)
		slow := decrement > 0.6*last
		// Separable classes also flatten the cost, but there the steps stay long.
		arrived := decrement <= 1e-9*first && linalg.Norm(step) <= 1e-5*linalg.Norm(z) || first <= 1e-12
		if decrement <= 1e-17*first || slow && arrived {
			if quadratic {
				return z, nil
			}
			// A cost that flattens for ever looks solved to a Hessian from earlier.
			return z, hessian.refresh(z, g)
		}
		var t float64
		t, g = r.descend(z, step, decrement*decrement, arrived)
		linalg.AddScaled(z, -t, step)
		quadratic = quadratic && (arrived || decrement < 1e-3*last)
		stale, last = slow && !stale, decrement
	}
	return nil, ErrNoOptimum
}

// descend finds a t at which the cost along z − t·step has lost most of its
// slope, and returns the gradient there. The cost is convex, so its slope is enough.
func (r *reduced) descend(z, step []float64, slope float64, arrived bool) (t float64, g []float64) {
	low, high := 0.0, math.Inf(1)
	t = 1
	for tries := 0; ; tries++ {
		g = r.gradient(z, -t, step)
		left := linalg.Dot(g, step)
		switch {
		case arrived || math.Abs(left) <= 0.3*slope || tries == 40:
			return t, g
		case left > 0:
			low = t
		default:
			high = t
		}
		t = min(2*t, (low+high)/2)
	}
}

// matrixFree inverts the Hessian by conjugate gradients on differences of gradients.
type matrixFree struct{ *reduced }

func (*matrixFree) refresh(_, _ []float64) error { return nil }

func (m *matrixFree) solve(z, g []float64) ([]float64, error) {
	reach := differenceStep * max(1, linalg.Norm(z))
	step, converged := linalg.CG{Tolerance: 1e-4, Steps: 2000, Apply: func(out, x []float64) {
		copy(out, m.curvature(z, reach/linalg.Norm(x), x))
	}}.Solve(g)
	if !converged {
		return nil, ErrNoOptimum
	}
	return step, nil
}
