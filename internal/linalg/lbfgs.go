package linalg

import (
	"slices"

	"github.com/psimesh/psimesh/internal/kernel"
)

// LBFGS minimises a smooth convex function, which may be infinite outside its domain.
// gonum's would bring golang.org/x/tools into every user's build.
type LBFGS struct {
	Value func(x []float64) float64
	// Gradient writes the gradient at the point of the last Value.
	Gradient func(out []float64)
	// Stop is given the values so far after each step.
	Stop func(values []float64) bool
}

// curvaturePair is a step and the change that it made in the gradient.
type curvaturePair struct {
	step, change []float64
	product      float64
}

// Minimise starts from a point in the domain, and returns the best that it found.
func (l LBFGS) Minimise(start []float64) []float64 {
	const memory = 12
	x, gradient := slices.Clone(start), make([]float64, len(start))
	values := []float64{l.Value(x)}
	l.Gradient(gradient)
	var pairs []curvaturePair
	for !l.Stop(values) {
		direction := quasiNewton(gradient, pairs)
		next, value := l.search(x, direction, values[len(values)-1], Dot(gradient, direction))
		if next == nil {
			break
		}
		nextGradient := make([]float64, len(x))
		l.Gradient(nextGradient)
		pair := curvaturePair{step: x, change: gradient}
		kernel.AddScaled(pair.step, next, -1, x)
		kernel.AddScaled(pair.change, nextGradient, -1, gradient)
		pair.product = Dot(pair.step, pair.change)
		if pair.product > 0 {
			pairs = append(pairs[max(0, len(pairs)+1-memory):], pair)
		}
		x, gradient = next, nextGradient
		values = append(values, value)
	}
	return x
}

// search backtracks to a point that meets Armijo's condition, and returns nil if there is none.
func (l LBFGS) search(x, direction []float64, value, slope float64) (next []float64, nextValue float64) {
	next = make([]float64, len(x))
	for length := 1.0; -length*slope > 1e-14*value && length > 1e-12; length *= 0.3 {
		kernel.AddScaled(next, x, length, direction)
		if nextValue = l.Value(next); nextValue < value+1e-4*length*slope {
			return next, nextValue
		}
	}
	return nil, value
}

// quasiNewton returns the direction of the two-loop recursion.
func quasiNewton(gradient []float64, pairs []curvaturePair) []float64 {
	direction := slices.Clone(gradient)
	if len(pairs) == 0 {
		Normalise(direction)
		Scale(direction, -1)
		return direction
	}
	shares := make([]float64, len(pairs))
	for i, pair := range slices.Backward(pairs) {
		shares[i] = Dot(pair.step, direction) / pair.product
		AddScaled(direction, -shares[i], pair.change)
	}
	last := pairs[len(pairs)-1]
	Scale(direction, last.product/Dot(last.change, last.change))
	for i, pair := range pairs {
		AddScaled(direction, shares[i]-Dot(pair.change, direction)/pair.product, pair.step)
	}
	Scale(direction, -1)
	return direction
}
