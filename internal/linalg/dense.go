package linalg

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Identity returns the identity matrix of size n.
func Identity(n int) *mat.Dense {
	d := mat.NewDense(n, n, nil)
	for i := range n {
		d.Set(i, i, 1)
	}
	return d
}

// Eigen returns the rising eigenvalues of the symmetric part of a and, as
// columns, its eigenvectors.
func Eigen(a mat.Matrix) (values []float64, vectors *mat.Dense) { return eigen(a, true) }

// Eigenvalues is like Eigen, without the vectors.
func Eigenvalues(a mat.Matrix) []float64 {
	values, _ := eigen(a, false)
	return values
}

func eigen(a mat.Matrix, withVectors bool) (values []float64, vectors *mat.Dense) {
	n, _ := a.Dims()
	symmetric := mat.NewSymDense(n, nil)
	for i := range n {
		for j := i; j < n; j++ {
			symmetric.SetSym(i, j, (a.At(i, j)+a.At(j, i))/2)
		}
	}
	var e mat.EigenSym
	if !e.Factorize(symmetric, withVectors) {
		// Only entries that are not finite get here, and callers test for NaN.
		return slices.Repeat([]float64{math.NaN()}, n), Identity(n)
	}
	if withVectors {
		vectors = new(mat.Dense)
		e.VectorsTo(vectors)
	}
	return e.Values(nil), vectors
}

// Columns returns copies of the columns of a.
func Columns(a mat.Matrix) [][]float64 {
	_, count := a.Dims()
	columns := make([][]float64, count)
	for j := range columns {
		columns[j] = mat.Col(nil, j, a)
	}
	return columns
}

// FromColumns returns the matrix with the given columns, of which there is at least one.
func FromColumns(columns [][]float64) *mat.Dense {
	a := mat.NewDense(len(columns[0]), len(columns), nil)
	for j, column := range columns {
		a.SetCol(j, column)
	}
	return a
}

// Orthonormalise returns an orthonormal basis of the span of the vectors, which
// it overwrites. It leaves out those in which no more than a length of floor is
// new. Vectors with no entries in common stay that way.
func Orthonormalise(vectors [][]float64, floor float64) (basis [][]float64) {
	for _, v := range vectors {
		basis = Extend(basis, v, floor)
	}
	return basis
}

// Extend adds to an orthonormal basis what is new in v, if that is longer than floor. It overwrites v.
func Extend(basis [][]float64, v []float64, floor float64) [][]float64 {
	orthogonalise(v, basis)
	if Normalise(v) > floor {
		return append(basis, v)
	}
	return basis
}

// Square returns the n × n matrix with the given entries.
func Square(n int, entry func(i, j int) float64) *mat.Dense {
	m := mat.NewDense(n, n, nil)
	m.Apply(func(i, j int, _ float64) float64 { return entry(i, j) }, m)
	return m
}

// orthogonalise takes from v its parts along an orthonormal basis, and returns
// them. The second pass removes what rounding left in the first.
func orthogonalise(v []float64, basis [][]float64) []float64 {
	parts := make([]float64, len(basis))
	for range 2 {
		for i, b := range basis {
			if part := Dot(v, b); part != 0 {
				AddScaled(v, -part, b)
				parts[i] += part
			}
		}
	}
	return parts
}
