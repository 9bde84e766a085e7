package schedule

import (
	"slices"

	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/coordinator/weights/design"
	"github.com/psimesh/psimesh/internal/linalg"
	"github.com/psimesh/psimesh/proto/plan"
)

// overCliques returns weights that need no solver and are valid on any graph:
//
//	A = I − Σ_C (I − P_C) / m_C
//
// Each C is a clique, P_C projects on the subspace as C alone sees it, and m_C is
// the most cliques that a member of C is in. So A is symmetric, AU = U, and its
// eigenvalues lie in [0, 1]. Where cliques are small or overlap too little, A
// keeps more than the subspace, and the agents share less than they could.
func (s *Schedule) overCliques(links [][]int) []plan.Row {
	g, basis := s.setting.Graph, rowsOf(s.setting.Subspace)
	cliques, memberships := design.Cliques(links), make([]int, len(links))
	for _, clique := range cliques {
		for _, k := range clique {
			memberships[k]++
		}
	}
	rows, starts := make([]plan.Row, len(links)), make([][]int, len(links))
	for k := range rows {
		height := len(basis[k])
		starts[k] = append(make([]int, 0, 1+len(g.Neighbours[k])), height*height)
		for i, l := range g.Neighbours[k] {
			starts[k] = append(starts[k], starts[k][i]+height*len(basis[l]))
		}
		rows[k] = plan.Row{Blocks: s.setting.Subspace.Blocks, Values: make([]float64, starts[k][len(g.Neighbours[k])])}
		for d := range height {
			rows[k].Values[d*height+d] = 1
		}
	}
	block := func(k, l int) []float64 {
		if k == l {
			return rows[k].Values
		}
		i, _ := slices.BinarySearch(g.Neighbours[k], l)
		return rows[k].Values[starts[k][i]:]
	}
	for _, clique := range cliques {
		most := 0
		for _, k := range clique {
			most = max(most, memberships[k])
		}
		basis.addCliqueTerm(clique, 1/float64(most), block)
	}
	return rows
}

// maxRestlessDesign bounds the rows for which weights are designed afresh at every change.
const maxRestlessDesign = 200

// measureCliques reports whether the network is small enough to redesign at every change,
// and so poor in cliques that even with all links their rule has next to none of the planned gap.
func (s *Schedule) measureCliques() bool {
	u, g := s.setting.Subspace, s.setting.Graph
	if u.Rows() > maxRestlessDesign {
		return false
	}
	mutual := s.subgraph(func(l, k int) bool { return g.Hears(l, k) }).Neighbours
	p := weights.Inspect(&weights.Matrix{Graph: g, Dims: u.Dims, Rows: s.overCliques(mutual)}, u)
	return 1-p.Radius < (1-s.setting.Properties.Radius)/100
}

// basisRows holds each agent's rows of a subspace's Basis. The row of an entry in Own is nil.
type basisRows [][][]float64

func rowsOf(u *subspace.Subspace) basisRows {
	rows, next := make(basisRows, len(u.Dims)), 0
	for k, dim := range u.Dims {
		rows[k] = make([][]float64, dim/u.Copies())
		for i := range rows[k] {
			if !u.IsOwn(next) {
				rows[k][i] = u.Basis.RawRowView(next)
			}
			next++
		}
	}
	return rows
}

// tied returns how many of an agent's rows are not its own.
func (b basisRows) tied(k int) (count int) {
	for _, row := range b[k] {
		if row != nil {
			count++
		}
	}
	return count
}

// span returns an orthonormal basis of the subspace as some agents alone see it.
func (b basisRows) span(agents []int) [][]float64 {
	height, width := 0, 0
	for _, k := range agents {
		height += len(b[k])
		for _, row := range b[k] {
			width = max(width, len(row))
		}
	}
	if height == 0 {
		return nil
	}
	columns := slices.Collect(slices.Chunk(make([]float64, height*width), height))
	i := 0
	for _, k := range agents {
		for _, row := range b[k] {
			for j, u := range row {
				columns[j][i] = u
			}
			i++
		}
	}
	const rounding = 1e-13
	return linalg.Orthonormalise(columns, rounding)
}

func (b basisRows) rank(agents []int) int { return len(b.span(agents)) }

// addCliqueTerm adds weight·(P_C − I) to the blocks of a clique.
func (b basisRows) addCliqueTerm(clique []int, weight float64, block func(k, l int) []float64) {
	span, top := b.span(clique), 0
	for _, k := range clique {
		left := 0
		for _, l := range clique {
			values, width := block(k, l), len(b[l])
			for at := range len(b[k]) * width {
				i, j := top+at/width, left+at%width
				entry := 0.0
				if i == j && b[k][at/width] != nil {
					entry = -1
				}
				for _, q := range span {
					entry += float64(q[i] * q[j])
				}
				values[at] += float64(weight * entry)
			}
			left += width
		}
		top += len(b[k])
	}
}
