package linalg

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func randomMatrix(rows, columns int) *mat.Dense {
	return mat.NewDense(rows, columns, Generic(rows*columns))
}

// ring returns the circulant matrix with the given weights for the row before, itself and the row after.
func ring(n int, before, own, after float64) *Sparse {
	s := NewSparse(3 * n)
	for i := range n {
		weights := map[int]float64{(i + n - 1) % n: before, i: own, (i + 1) % n: after}
		columns := []int{(i + n - 1) % n, i, (i + 1) % n}
		slices.Sort(columns)
		for _, j := range columns {
			s.Append(j, weights[j])
		}
		s.EndRow()
	}
	return s
}

func TestProductMatchesGonum(t *testing.T) {
	for _, shape := range [][3]int{{1, 1, 1}, {7, 3, 9}, {17, 33, 8}, {20, 3000, 37}} {
		a, b := randomMatrix(shape[0], shape[1]), randomMatrix(shape[1], shape[2])
		for _, pair := range [][2]mat.Matrix{{a, b}, {b.T(), a.T()}, {a, a.T()}} {
			var want mat.Dense
			want.Mul(pair[0], pair[1])
			if !mat.EqualApprox(Product(pair[0], pair[1]), &want, 1e-11) {
				t.Errorf("the products of shape %v differ", shape)
			}
		}
	}
}

func lowerHalf(a *mat.Dense) Triangle {
	t := NewTriangle(a.RawMatrix().Rows)
	for i := range t {
		copy(t[i], a.RawRowView(i))
	}
	return t
}

func TestCholeskySolvesAndInverts(t *testing.T) {
	for _, n := range []int{1, 5, 8, 17, 150, 301} {
		root := randomMatrix(n, 2*n)
		a := Product(root, root.T())
		factor := lowerHalf(a)
		if !factor.Factorise(0) {
			t.Fatalf("size %d: not definite", n)
		}
		want := Generic(n)
		x := Data(Product(a, mat.NewDense(n, 1, want)))
		factor.Solve(x)
		inverse := mat.NewDense(n, n, nil)
		factor.Invert(inverse, randomMatrix(n, n))
		if !floats.EqualApprox(x, want, 1e-10) || !mat.EqualApprox(Product(a, inverse), Identity(n), 1e-10) {
			t.Errorf("size %d: wrong solution or inverse", n)
		}
		a.Set(n-1, n-1, -1)
		if lowerHalf(a).Factorise(0) {
			t.Errorf("size %d: an indefinite matrix passed", n)
		}
	}
}

func TestCholeskyWithAFloorSolvesASingularSystem(t *testing.T) {
	root := randomMatrix(30, 20)
	a := Product(root, root.T())
	b := Product(a, randomMatrix(30, 1))
	factor, x := lowerHalf(a), mat.DenseCopyOf(b)
	factor.Factorise(1e-9)
	factor.Solve(Data(x))
	if !mat.EqualApprox(Product(a, x), b, 1e-8) {
		t.Error("the solution misses")
	}
}

func TestSparseTransposeAndParts(t *testing.T) {
	s, r := NewSparse(0), rand.New(rand.NewPCG(1, 2))
	for i := range 12 {
		for j := i % 3; j < 12; j += 3 {
			s.Append(j, r.Float64())
		}
		s.EndRow()
	}
	if !mat.Equal(s.Transpose().Dense(), s.Dense().T()) {
		t.Error("wrong transpose")
	}
	if labels, count := s.Parts(); count != 3 || !slices.Equal(labels, slices.Repeat([]int{0, 1, 2}, 4)) {
		t.Errorf("got %d parts, %v", count, labels)
	}
}

func TestKrylovMethodsOnRings(t *testing.T) {
	laplacian := ring(400, -1, 2, -1)
	if low, high, settled := Extremes(laplacian.Apply, 400, 2000); !settled || math.Abs(low) > 1e-10 || math.Abs(high-4) > 1e-10 {
		t.Errorf("the extremes are %g and %g, settled %v", low, high, settled)
	}
	if _, _, settled := Extremes(laplacian.Apply, 400, 20); settled {
		t.Error("20 steps cannot settle")
	}
	// The largest eigenvalues are the pair 0.3 ± 0.8i.
	if radius := Radius(ring(400, -0.4, 0.3, 0.4).Apply, 400, 3000); !(math.Abs(radius-math.Hypot(0.3, 0.8)) <= 1e-3) {
		t.Errorf("the radius is %g", radius)
	}
	shifted, want, b := ring(400, -1, 2.1, -1), Generic(400), make([]float64, 400)
	shifted.Apply(b, want)
	if x, converged := (CG{Apply: shifted.Apply, Tolerance: 1e-12, Steps: 400}).Solve(b); !converged || !floats.EqualApprox(x, want, 1e-9) {
		t.Errorf("CG missed, converged %v", converged)
	}
}

func TestLowestFindsRepeatedEigenvalues(t *testing.T) {
	for _, n := range []int{30, 600} {
		values, vectors, converged := Lowest(ring(n, -1, 2, -1), 5)
		if !converged {
			t.Fatalf("size %d did not converge", n)
		}
		for j, value := range values {
			if want := 2 - 2*math.Cos(2*math.Pi*float64((j+1)/2)/float64(n)); !(math.Abs(value-want) <= 1e-12) {
				t.Errorf("size %d: eigenvalue %d is %g, want %g", n, j, value, want)
			}
		}
		if u := FromColumns(vectors); !mat.EqualApprox(Product(u.T(), u), Identity(5), 1e-12) {
			t.Errorf("size %d: the vectors are not orthonormal", n)
		}
	}
}

// Reducing a matrix of low rank can leave a block of rounding errors that is far below the rest.
func TestEigenvaluesBesideATinyBlock(t *testing.T) {
	const tiny = 1e-140
	a := mat.NewDense(4, 4, []float64{
		2 * tiny, tiny, 0, 0,
		tiny, 2 * tiny, 0, 0,
		0, 0, 2, 1,
		0, 0, 1, 2,
	})
	withVectors, _ := Eigen(a)
	for _, values := range [][]float64{withVectors, Eigenvalues(a)} {
		for i, want := range []float64{tiny, 3 * tiny, 1, 3} {
			if !(math.Abs(values[i]/want-1) <= 1e-12) {
				t.Errorf("eigenvalue %d is %g, want %g", i, values[i], want)
			}
		}
	}
}
