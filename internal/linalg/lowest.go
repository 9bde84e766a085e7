package linalg

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

const (
	// MaxDenseEigen is the size up to which Lowest finds all eigenvalues anyway.
	MaxDenseEigen = 250
	// maxFilterWork bounds the multiplications that Lowest spends, to some tens of seconds.
	maxFilterWork = 3e10
)

// Lowest returns the count least eigenvalues of a symmetric positive
// semidefinite matrix, with their eigenvectors, and whether they converged.
//
// Large matrices get subspace iteration with a Chebyshev filter, which unlike
// Lanczos's method finds every copy of a repeated eigenvalue.
func Lowest(s *Sparse, count int) (values []float64, vectors [][]float64, converged bool) {
	n, width := s.Size(), count+max(4, count/2)
	if n <= max(MaxDenseEigen, 5*width) {
		values, all := Eigen(s.Dense())
		return values[:count], Columns(all.Slice(0, n, 0, count)), true
	}
	top := 0.0
	for i := range n {
		_, row := s.Row(i)
		sum := 0.0
		for _, v := range row {
			sum += math.Abs(v)
		}
		top = max(top, sum)
	}
	vectors = slices.Collect(slices.Chunk(Generic(n*width), n))
	for work := 0.0; work < maxFilterWork; {
		vectors = Orthonormalise(vectors, 0)
		var misses []float64
		values, vectors, misses = rayleighRitz(s, vectors)
		if slices.Max(misses[:count]) <= 1e-13*top {
			return values[:count], vectors[:count], true
		}
		// Keep the cut clear of the wanted values even if the rest of the block equals them.
		cut := min(max(values[len(values)-1], 1.02*values[count-1]), 0.99*top)
		// At this degree the lowest direction gains a factor of about e¹² on those above the cut.
		degree := int(min(6*math.Sqrt(top/cut), 2000)) + 1
		for _, v := range vectors {
			chebyshev(s, v, cut, top, degree)
		}
		work += float64(width) * (float64(degree)*float64(len(s.Values)+2*n) + 8*float64(width*n))
	}
	return nil, nil, false
}

// rayleighRitz returns the best eigenpairs within an orthonormal basis, and the lengths of their residuals.
func rayleighRitz(s *Sparse, basis [][]float64) (values []float64, vectors [][]float64, misses []float64) {
	image, small := make([]float64, s.Size()), mat.NewDense(len(basis), len(basis), nil)
	for i, v := range basis {
		s.Apply(image, v)
		for j, w := range basis {
			small.Set(i, j, Dot(image, w))
		}
	}
	values, rotation := Eigen(small)
	vectors = Columns(Product(FromColumns(basis), rotation))
	for i, v := range vectors {
		s.Apply(image, v)
		AddScaled(image, -values[i], v)
		misses = append(misses, Norm(image))
	}
	return values, vectors, misses
}

// chebyshev applies to v the polynomial of s that is smallest between low and high.
func chebyshev(s *Sparse, v []float64, low, high float64, degree int) {
	centre, radius := (high+low)/2, (high-low)/2
	previous, current, image := make([]float64, len(v)), v, make([]float64, len(v))
	factor := 1 / radius
	for range degree {
		s.Apply(image, current)
		for i, x := range current {
			previous[i] = factor*(image[i]-centre*x) - previous[i]
		}
		previous, current = current, previous
		factor = 2 / radius
	}
	copy(v, current)
}
