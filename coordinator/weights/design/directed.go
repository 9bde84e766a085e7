package design

import (
	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/internal/linalg"
)

// doubled returns a directed problem as a symmetric one of twice the size. The
// norm of A − P_U is that of [0, A − P_U; Aᵀ − P_U, 0], whose subspace is two copies of U.
// With J swapping the halves, its L is (I − J)Q plus the variables, which hold I − A off the diagonal.
func (p Problem) doubled() Problem {
	n, rank := p.Basis.Dims()
	twice := Problem{Neighbours: make([][]int, 2*n), Basis: mat.NewDense(2*n, 2*rank, nil), half: n}
	for i := range n {
		for _, j := range p.Around(i) {
			twice.Neighbours[i] = append(twice.Neighbours[i], n+j)
			twice.Neighbours[n+j] = append(twice.Neighbours[n+j], i)
		}
		copy(twice.Basis.RawRowView(i), p.Basis.RawRowView(i))
		copy(twice.Basis.RawRowView(n + i)[rank:], p.Basis.RawRowView(i))
	}
	return twice
}

// swap returns the row that J exchanges with row i.
func (f *common) swap(i int) int { return (i + f.half) % f.rows }

// addFixed adds scale times the part of L that no variable moves to row i of a lower half.
func (f *common) addFixed(row []float64, i int, scale float64) {
	if f.half == 0 {
		return
	}
	linalg.AddScaled(row, -scale, f.projection.RawRowView(i))
	linalg.AddScaled(row, scale, f.projection.RawRowView(f.swap(i)))
	row[i] += scale
	if j := f.swap(i); j < i {
		row[j] -= scale
	}
}

// pairFixed returns the inner product of that part with an a that vanishes on the subspace.
func (f *common) pairFixed(a *mat.Dense) (sum float64) {
	for i := range 2 * f.half {
		sum += a.At(i, i) - a.At(i, f.swap(i))
	}
	return sum
}
