package weights

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/coordinator/weights/design"
	"github.com/psimesh/psimesh/internal/linalg"
)

// part is a set of rows of the basis that P_U ties to no others, such as a cluster
// or a shared parameter. Changing the sign of a part keeps both P_U and the
// pattern, so some best A has no weights between parts, and each is designed alone.
type part struct {
	rows   []int // of the whole basis, rising
	agents []int // the owner of each
	// The Problem has a nil Basis where the subspace is zero.
	design.Problem
}

func (p *part) rank() int {
	if p.Basis == nil {
		return 0
	}
	return p.Basis.RawMatrix().Cols
}

// split returns the parts of a subspace, on a graph.
func split(g *graph.Graph, u *subspace.Subspace) []*part {
	lay := newLayout(u.Dims, u.Blocks)
	var parts []*part
	for _, coarse := range byColumns(u, lay.size()) {
		parts = append(parts, byProjection(coarse)...)
	}
	owner, place := make([]*part, lay.size()), make([]int, lay.size())
	for _, p := range parts {
		for at, i := range p.rows {
			owner[i], place[i] = p, at
			p.agents = append(p.agents, lay.agent(i))
		}
	}
	for _, p := range parts {
		p.Neighbours = make([][]int, len(p.rows))
		for at, k := range p.agents {
			if len(p.rows) == 1 {
				break
			}
			for _, l := range append([]int{k}, g.Neighbours[k]...) {
				for j := lay.offsets[l]; j < lay.offsets[l+1]; j++ {
					if owner[j] == p && j != p.rows[at] {
						p.Neighbours[at] = append(p.Neighbours[at], place[j])
					}
				}
			}
			slices.Sort(p.Neighbours[at])
		}
		p.Directed = g.Directed && !p.twoWay()
	}
	return parts
}

func (p *part) twoWay() bool {
	a := p.pattern(func(int, int) float64 { return 1 })
	mirror := a.Transpose()
	return slices.Equal(a.Start, mirror.Start) && slices.Equal(a.Columns, mirror.Columns)
}

// byColumns parts the rows that no chain of columns joins. It is cheap, and finds all there is in a basis of indicators.
func byColumns(u *subspace.Subspace, rows int) []*part {
	ties, first := linalg.NewSparse(rows), slices.Repeat([]int{-1}, u.SharedRank())
	for i := range rows {
		for j := range first {
			if math.Abs(u.Basis.At(i, j)) > zeroTolerance {
				if first[j] < 0 {
					first[j] = i
				}
				ties.Append(first[j], 1)
			}
		}
		ties.EndRow()
	}
	labels, count := ties.Parts()
	columns := make([][]int, count)
	for j, i := range first {
		columns[labels[i]] = append(columns[labels[i]], j)
	}
	parts := make([]*part, count)
	for label, rows := range members(labels, count) {
		p := &part{rows: rows}
		parts[label] = p
		if u.IsOwn(rows[0]) {
			p.Basis = linalg.Identity(1)
		} else if len(columns[label]) > 0 {
			p.Basis = mat.NewDense(len(rows), len(columns[label]), nil)
			p.Basis.Apply(func(i, j int, _ float64) float64 { return u.Basis.At(rows[i], columns[label][j]) }, p.Basis)
		}
	}
	return parts
}

// byProjection finds the parts that a mixed basis hides.
func byProjection(whole *part) []*part {
	if whole.rank() < 2 || len(whole.rows) > 2*design.MaxRows {
		return []*part{whole}
	}
	ties := linalg.NewSparse(0)
	for i, row := range linalg.Rows(linalg.Product(whole.Basis, whole.Basis.T())) {
		for j, v := range row[:i] {
			if math.Abs(v) > zeroTolerance {
				ties.Append(j, 1)
			}
		}
		ties.EndRow()
	}
	labels, count := ties.Parts()
	if count == 1 {
		return []*part{whole}
	}
	var parts []*part
	for _, rows := range members(labels, count) {
		p, cut := &part{}, mat.NewDense(len(rows), whole.rank(), nil)
		for at, i := range rows {
			p.rows = append(p.rows, whole.rows[i])
			cut.SetRow(at, whole.Basis.RawRowView(i))
		}
		// Each direction of the subspace is wholly in the part or wholly out of it.
		values, axes := linalg.Eigen(linalg.Product(cut.T(), cut))
		if out, _ := slices.BinarySearch(values, 0.5); out < len(values) {
			p.Basis = linalg.Product(cut, axes.Slice(0, len(values), out, len(values)))
		}
		parts = append(parts, p)
	}
	return parts
}

func members(labels []int, count int) [][]int {
	groups := make([][]int, count)
	for i, label := range labels {
		groups[label] = append(groups[label], i)
	}
	return groups
}

// pattern returns the entries that the part's weights may have, with the given values.
func (p *part) pattern(at func(i, j int) float64) *linalg.Sparse {
	a := linalg.NewSparse(0)
	for i := range p.rows {
		for _, j := range p.Around(i) {
			a.Append(j, at(i, j))
		}
		a.EndRow()
	}
	return a
}

// pieces returns the rows of each connected piece of the part's graph.
func (p *part) pieces() [][]int {
	return members(p.pattern(func(int, int) float64 { return 1 }).Parts())
}

// projection returns P_U, if the part is zero or its graph is complete, and otherwise nil.
func (p *part) projection() *linalg.Sparse {
	if slices.ContainsFunc(p.Neighbours, func(neighbours []int) bool { return len(neighbours) < len(p.rows)-1 }) {
		return nil
	}
	return p.pattern(func(i, j int) float64 {
		if p.Basis == nil {
			return 0
		}
		return linalg.Dot(p.Basis.RawRowView(i), p.Basis.RawRowView(j))
	})
}

// metropolis returns valid weights for a connected part of rank 1. For consensus they are Metropolis's.
func (p *part) metropolis() *linalg.Sparse {
	u := linalg.Data(p.Basis)
	share := func(i, j int) float64 {
		return 1 / (float64(1+max(len(p.Neighbours[i]), len(p.Neighbours[j]))) * max(u[i]*u[i], u[j]*u[j]))
	}
	return p.pattern(func(i, j int) float64 {
		if i != j {
			return share(i, j) * u[i] * u[j]
		}
		own := 1.0
		for _, l := range p.Neighbours[i] {
			own -= share(i, l) * u[l] * u[l]
		}
		return own
	})
}
