package linalg

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/lapack/gonum"
	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/internal/kernel"
)

// Operator sets out to a fixed matrix times x.
type Operator func(out, x []float64)

// Extremes returns the least and the greatest eigenvalue of a symmetric
// operator of size n, by Lanczos's method. If they have not settled within the
// given steps, they lie a little inside the true ones.
func Extremes(op Operator, n, steps int) (low, high float64, settled bool) {
	previous, v, next := make([]float64, n), Generic(n), make([]float64, n)
	Normalise(v)
	var diagonal, beside []float64
	beta, scale, check := 0.0, 0.0, 16
	for step := 1; ; step++ {
		op(next, v)
		AddScaled(next, -beta, previous)
		alpha := Dot(next, v)
		AddScaled(next, -alpha, v)
		beta = Normalise(next)
		previous, v, next = v, next, previous
		diagonal = append(diagonal, alpha)
		beside = append(beside, beta)
		scale = max(scale, math.Abs(alpha), beta)

		exhausted := !(beta > 1e-12*scale)
		if !exhausted && step < check && step < steps {
			continue
		}
		ritz := slices.Clone(diagonal)
		gonum.Implementation{}.Dsterf(step, ritz, slices.Clone(beside))
		moved := max(math.Abs(ritz[0]-low), math.Abs(ritz[step-1]-high))
		low = ritz[0]
		high = ritz[step-1]
		check += check / 3
		settled = exhausted || moved <= 1e-10*scale
		if settled || step >= steps {
			return low, high, settled
		}
	}
}

// Radius estimates the spectral radius of any operator of size n from about the
// given number of products, by Arnoldi's method on a power of the operator.
func Radius(op Operator, n, products int) float64 {
	const vectors = 24
	power, spare := max(1, products/(2*vectors)), make([]float64, n)
	// The first half of the products leave only the slow directions in the
	// start, and give a rough radius that keeps the powers in range.
	start, growth := Generic(n), 0.0
	for step := range vectors * power {
		op(spare, start)
		start, spare = spare, start
		if norm := Normalise(start); norm == 0 {
			return 0
		} else if step >= vectors*power/2 {
			growth += math.Log(norm)
		}
	}
	rough := math.Exp(growth / float64(vectors*power/2))

	basis, hessenberg := [][]float64{start}, mat.NewDense(vectors+1, vectors, nil)
	size := 0
	for size < vectors {
		v := slices.Clone(basis[size])
		for range power {
			op(spare, v)
			for i, x := range spare {
				v[i] = x / rough
			}
		}
		before := Norm(v)
		for i, part := range orthogonalise(v, basis) {
			hessenberg.Set(i, size, part)
		}
		rest := Normalise(v)
		hessenberg.Set(size+1, size, rest)
		basis = append(basis, v)
		size++
		if rest <= 1e-10*before {
			break
		}
	}
	return rough * math.Pow(DenseRadius(hessenberg.Slice(0, size, 0, size)), 1/float64(power))
}

// DenseRadius returns the spectral radius of a, or NaN if it cannot be found.
func DenseRadius(a mat.Matrix) float64 {
	var eigen mat.Eigen
	if !eigen.Factorize(a, mat.EigenNone) {
		return math.NaN()
	}
	radius := 0.0
	for _, value := range eigen.Values(nil) {
		radius = max(radius, cmplx.Abs(value))
	}
	return radius
}

// CG solves A·x = b, for a positive semidefinite A, by conjugate gradients.
type CG struct {
	Apply Operator
	// Precondition approximates the inverse of A. It may be nil.
	Precondition Operator
	// Tolerance is the share of b that may remain, in the preconditioner's norm.
	Tolerance float64
	Steps     int
	// Stop, if set, is asked before each step whether the length of the residual will do.
	Stop func(step int, residual float64) bool
}

// Solve returns x and whether it met the tolerance.
func (c CG) Solve(b []float64) (x []float64, converged bool) {
	x, image := make([]float64, len(b)), make([]float64, len(b))
	residual := slices.Clone(b)
	guess, direction := residual, make([]float64, len(b))
	if c.Precondition != nil {
		guess = make([]float64, len(b))
	}
	var first, last float64
	for step := 0; ; step++ {
		if c.Stop != nil && c.Stop(step, Norm(residual)) {
			return x, false
		}
		if c.Precondition != nil {
			c.Precondition(guess, residual)
		}
		size := Dot(residual, guess)
		if step == 0 {
			first, last = size, size
		}
		if size <= c.Tolerance*c.Tolerance*first {
			return x, true
		}
		if step == c.Steps {
			return x, false
		}
		kernel.AddScaled(direction, guess, size/last, direction)
		c.Apply(image, direction)
		curvature := Dot(direction, image)
		if !(curvature > 0) {
			return x, false
		}
		AddScaled(x, size/curvature, direction)
		AddScaled(residual, -size/curvature, image)
		last = size
	}
}
