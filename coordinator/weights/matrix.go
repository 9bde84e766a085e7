// Package weights makes, reads and checks combination matrices.
package weights

import (
	"slices"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/internal/linalg"
	"github.com/psimesh/psimesh/proto/plan"
)

// Matrix is a combination matrix A, stored on its graph, so that condition (6)
// holds by construction. Either all its rows have blocks or none has.
type Matrix struct {
	Graph *graph.Graph
	Dims  []int
	Rows  []plan.Row
	// Learnt says that agents only start from these weights, so that the links are known and the values are not.
	Learnt bool
	// Notes tell the user of anything that was assumed or repaired.
	Notes []string

	gap float64 // as the design measured it, or 0
}

// Blocks reports whether the weights are full blocks rather than multiples of I.
func (m *Matrix) Blocks() bool { return m.Rows[0].Blocks }

// Lazy returns (I + A)/2, which meets the conditions if A does, and has no negative eigenvalue.
func (m *Matrix) Lazy() *Matrix {
	lay := newLayout(m.Dims, m.Blocks())
	lazy := &Matrix{Graph: m.Graph, Dims: m.Dims, Rows: make([]plan.Row, len(m.Rows))}
	for k, row := range m.Rows {
		lazy.Rows[k] = Damped(row, lay.dim(k), 1)
	}
	return lazy
}

// Damped returns an agent's row of I + (A − I)/(1 + lag). Its own block is size × size.
func Damped(row plan.Row, size int, lag float64) plan.Row {
	damped := plan.Row{Blocks: row.Blocks, Values: make([]float64, len(row.Values))}
	for i, v := range row.Values {
		damped.Values[i] = v / (1 + lag)
	}
	for d := range size {
		damped.Values[d*size+d] += lag / (1 + lag)
	}
	return damped
}

// layout says which rows and columns of a stored matrix are each agent's:
// one for multiples of I, and M_k for blocks.
type layout struct {
	offsets []int
	blocks  bool
}

func newLayout(dims []int, blocks bool) layout {
	if !blocks {
		dims = slices.Repeat([]int{1}, len(dims))
	}
	return layout{offsets: subspace.Offsets(dims), blocks: blocks}
}

func (l layout) size() int     { return l.offsets[len(l.offsets)-1] }
func (l layout) dim(k int) int { return l.offsets[k+1] - l.offsets[k] }

// agent returns the owner of row i.
func (l layout) agent(i int) int {
	k, _ := slices.BinarySearch(l.offsets, i+1)
	return k - 1
}

// Sparse returns the non-zero entries of A: N × N for multiples of I, and M × M for blocks.
func (m *Matrix) Sparse() *linalg.Sparse { return m.sparse(m.Blocks()) }

func (m *Matrix) sparse(blocks bool) *linalg.Sparse {
	entries := 0
	for _, row := range m.Rows {
		for _, v := range row.Values {
			if v != 0 {
				entries++
			}
		}
	}
	lay, s := newLayout(m.Dims, blocks), linalg.NewSparse(entries)
	for k, row := range m.Rows {
		for i := range lay.dim(k) {
			// add appends row i of the weight that k gives l, which starts at row.Values[at].
			add := func(l, at int) (next int) {
				first, width, size := lay.offsets[l]+i, 1, 1
				if row.Blocks {
					first = lay.offsets[l]
					width = lay.dim(l)
					size = lay.dim(k) * lay.dim(l)
				}
				from := at + (i*width)%size
				for j, v := range row.Values[from : from+width] {
					if v != 0 {
						s.Append(first+j, v)
					}
				}
				return at + size
			}
			neighbours, at := m.Graph.Neighbours[k], 1
			if row.Blocks {
				at = lay.dim(k) * lay.dim(k)
			}
			below, _ := slices.BinarySearch(neighbours, k)
			for _, l := range neighbours[:below] {
				at = add(l, at)
			}
			add(k, 0)
			for _, l := range neighbours[below:] {
				at = add(l, at)
			}
			s.EndRow()
		}
	}
	return s
}

// fromEntries stores on the graph the matrix with the given entries.
func fromEntries(g *graph.Graph, dims []int, blocks bool, at func(i, j int) float64) *Matrix {
	lay, m := newLayout(dims, blocks), &Matrix{Graph: g, Dims: dims, Rows: make([]plan.Row, g.Agents())}
	for k, neighbours := range g.Neighbours {
		values := make([]float64, 0, (1+len(neighbours))*lay.dim(k)*lay.dim(k))
		add := func(l int) {
			for i := lay.offsets[k]; i < lay.offsets[k+1]; i++ {
				for j := lay.offsets[l]; j < lay.offsets[l+1]; j++ {
					values = append(values, at(i, j))
				}
			}
		}
		add(k)
		for _, l := range neighbours {
			add(l)
		}
		m.Rows[k] = plan.Row{Blocks: blocks, Values: values}
	}
	return m
}

func oneSize(dims []int) bool { return slices.Min(dims) == slices.Max(dims) }
