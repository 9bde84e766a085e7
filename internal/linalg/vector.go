// Package linalg holds the linear algebra that subspaces, weights and theory
// share: sparse matrices, Krylov methods, and the dense loops for which gonum
// is too slow. No result depends on GOMAXPROCS or on the alignment of a slice.
package linalg

import (
	"math"
	"slices"

	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/internal/random"
)

// Dot returns the inner product of x and y.
func Dot(x, y []float64) float64 {
	var sum [1]float64
	kernel.AddProducts(sum[:], [][]float64{x}, [][]float64{y})
	return sum[0]
}

// Sum returns the sum of x.
func Sum(x []float64) float64 { return Dot(x, slices.Repeat([]float64{1}, len(x))) }

// Norm returns the Euclidean length of x.
func Norm(x []float64) float64 { return math.Sqrt(Dot(x, x)) }

// AddScaled adds a·y to x.
func AddScaled(x []float64, a float64, y []float64) { kernel.AddScaled(x, x, a, y) }

// Scale multiplies x by a.
func Scale(x []float64, a float64) {
	for i := range x {
		x[i] *= a
	}
}

// Normalise scales x to length 1, unless it is zero, and returns the length that it had.
func Normalise(x []float64) float64 {
	norm := Norm(x)
	if norm > 0 {
		for i := range x {
			x[i] /= norm
		}
	}
	return norm
}

// Zeros returns some vectors of one length, which lie side by side in memory.
func Zeros(count, length int) [][]float64 {
	return slices.Collect(slices.Chunk(make([]float64, count*length), length))
}

// Generic returns a fixed vector that has a part along any given direction, as
// a start for iterations.
func Generic(n int) []float64 {
	x := make([]float64, n)
	random.NewKey(0, "linalg.generic").Normals(x)
	return x
}
