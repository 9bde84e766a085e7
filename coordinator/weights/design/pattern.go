package design

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/internal/linalg"
)

// pattern numbers the free entries of a symmetric matrix on a graph. Each
// variable is scaled so that the length of the variables is the Frobenius norm.
type pattern struct {
	// unit has, in every entry, what its variable is multiplied by: 1 on the diagonal, else √½.
	unit     *linalg.Sparse
	variable []int32 // of each entry
	pairs    [][2]int32
}

func newPattern(problem Problem) *pattern {
	p := &pattern{unit: linalg.NewSparse(0)}
	for i := range problem.Neighbours {
		for _, j := range problem.Around(i) {
			if j < i {
				p.variable = append(p.variable, p.variable[p.entry(j, i)])
			} else {
				p.variable = append(p.variable, int32(len(p.pairs)))
				p.pairs = append(p.pairs, [2]int32{int32(i), int32(j)})
			}
			if j == i {
				p.unit.Append(j, 1)
			} else {
				p.unit.Append(j, math.Sqrt2/2)
			}
		}
		p.unit.EndRow()
	}
	return p
}

// entry returns where (i, j) is stored.
func (p *pattern) entry(i, j int) int {
	columns, _ := p.unit.Row(i)
	at, _ := slices.BinarySearch(columns, int32(j))
	return p.unit.Start[i] + at
}

// scatter sets the entries from the variables x.
func (p *pattern) scatter(entries, x []float64) {
	for at, v := range p.variable {
		entries[at] = p.unit.Values[at] * x[v]
	}
}

// gather is the adjoint of scatter, times scale, and adds to x.
func (p *pattern) gather(x []float64, scale float64, entries []float64) {
	for at, v := range p.variable {
		x[v] += scale * p.unit.Values[at] * entries[at]
	}
}

// sample is like gather, from a full matrix.
func (p *pattern) sample(x []float64, scale float64, a *mat.Dense) {
	for i := range p.unit.Size() {
		row := a.RawRowView(i)
		for at := p.unit.Start[i]; at < p.unit.Start[i+1]; at++ {
			x[p.variable[at]] += scale * p.unit.Values[at] * row[p.unit.Columns[at]]
		}
	}
}

// matrix returns the matrix of the variables x.
func (p *pattern) matrix(x []float64) *linalg.Sparse {
	a := p.unit.With(make([]float64, len(p.variable)))
	p.scatter(a.Values, x)
	return a
}

// weightsOf returns A = I − L. Of a doubled problem, whose halves have so many rows, that is the upper right block.
func (p *pattern) weightsOf(x []float64, half int) *linalg.Sparse {
	l, a := p.matrix(x), linalg.NewSparse(len(p.variable))
	for i := range l.Size() - half {
		columns, values := l.Row(i)
		for at, column := range columns {
			if j := int(column) - half; j == i {
				a.Append(j, 1-values[at])
			} else {
				a.Append(j, -values[at])
			}
		}
		a.EndRow()
	}
	return a
}
