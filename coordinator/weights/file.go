package weights

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/linalg"
	"github.com/psimesh/psimesh/proto/section"
)

// File is a matrix whose row k is what agent k applies.
type File struct {
	File   section.File  `json:"file" doc:"a Matrix Market or CSV file, N × N for multiples of I or M × M for blocks" required:"true"`
	Layout format.Layout `json:"layout,omitzero" doc:"overrides what is told from a table's first rows"`
}

// zeroTolerance is the size below which a difference between weights is what arithmetic left of zero.
const zeroTolerance = 1e-14

// Build implements Rule.
func (f *File) Build(_ context.Context, s Setting) (*Matrix, error) {
	read, err := (&subspace.File{File: f.File, Layout: f.Layout}).Matrix(s.Files)
	if err != nil {
		return nil, section.Within("file", err)
	}
	a, err := s.arrange(read)
	if err != nil {
		return nil, section.Within("file", format.Errorf(string(f.File), 0, "%w", err))
	}
	m := fromSparse(s.Graph, s.dims(), a)
	if fixed, note := newView(m, s.Subspace).repaired(); fixed != nil {
		m = fromSparse(s.Graph, s.dims(), fixed)
		m.Notes = []string{note}
	}
	m.Notes = append(read.Notes, m.Notes...)
	return m, nil
}

// arrange puts a file's entries in the agents' order, and checks them against the graph.
func (s Setting) arrange(read *format.Matrix) (*linalg.Sparse, error) {
	dims := s.dims()
	agents, entries := len(dims), newLayout(dims, true).size()
	if read.Rows != read.Columns || read.Rows != entries && (read.Rows != agents || !oneSize(dims)) {
		need := fmt.Sprintf("%d × %[1]d, with a row for each entry of each agent", entries)
		if agents == entries {
			need = fmt.Sprintf("%d × %[1]d, with a row for each agent", agents)
		} else if oneSize(dims) {
			need = fmt.Sprintf("%d × %[1]d, with a row for each agent, or %s", agents, need)
		}
		return nil, fmt.Errorf("the matrix is %d × %d, but must be %s", read.Rows, read.Columns, need)
	}
	// Labels on one side alone stand for both.
	rowNames, columnNames := read.RowNames, read.ColumnNames
	if rowNames == nil {
		rowNames = columnNames
	} else if columnNames == nil {
		columnNames = rowNames
	}
	rows, rowErr := subspace.Places(rowNames, read.Rows, s.Graph, dims)
	columns, columnErr := subspace.Places(columnNames, read.Rows, s.Graph, dims)
	if err := cmp.Or(rowErr, columnErr); err != nil {
		return nil, err
	}
	lay, placed := newLayout(dims, read.Rows != agents), make([]format.Entry, 0, len(read.Entries))
	for _, e := range read.Entries {
		e.Row, e.Column = rows[e.Row], columns[e.Column]
		k, l := lay.agent(e.Row), lay.agent(e.Column)
		if k == l || s.Graph.Hears(k, l) {
			placed = append(placed, e)
		} else if math.Abs(e.Value) > zeroTolerance {
			return nil, offGraph(s.Graph, k, l, e.Value)
		}
	}
	return sparseOf(read.Rows, placed), nil
}

func offGraph(g *graph.Graph, k, l int, weight float64) error {
	advice := "add the link, or check that the rows are in the agents' order: numeric if all names are integers, else as they first appear in the graph"
	if g.Hears(l, k) {
		advice = "the link goes the other way, and row k must be what agent k applies: transpose the matrix"
	} else if math.Abs(weight) < 1e-6 {
		advice = "if that is what a solver left of zero, set it to 0"
	}
	return fmt.Errorf("the weights break condition (6): agent %q gives agent %q a weight of %.6g, but does not hear it; %s", g.Names[k], g.Names[l], weight, advice)
}

// sparseOf returns the matrix of some entries, which it sorts.
func sparseOf(size int, entries []format.Entry) *linalg.Sparse {
	slices.SortFunc(entries, func(a, b format.Entry) int { return cmp.Or(a.Row-b.Row, a.Column-b.Column) })
	a := linalg.NewSparse(len(entries))
	for row := range size {
		for ; len(entries) > 0 && entries[0].Row == row; entries = entries[1:] {
			a.Append(entries[0].Column, entries[0].Value)
		}
		a.EndRow()
	}
	return a
}

// fromSparse stores an N × N or M × M matrix on the graph, as numbers if every block is a multiple of I.
func fromSparse(g *graph.Graph, dims []int, a *linalg.Sparse) *Matrix {
	if a.Size() == len(dims) {
		return fromEntries(g, dims, false, a.At)
	}
	if dim := dims[0]; oneSize(dims) && multiplesOfIdentity(a, dim) {
		return fromEntries(g, dims, false, func(k, l int) float64 { return a.At(k*dim, l*dim) })
	}
	return fromEntries(g, dims, true, a.At)
}

func multiplesOfIdentity(a *linalg.Sparse, dim int) bool {
	for i := range a.Size() {
		columns, values := a.Row(i)
		for at, column := range columns {
			// Each entry on a block's diagonal must equal the next one round.
			j, want := int(column), 0.0
			if d := i % dim; d == j%dim {
				want = a.At(i-d+(d+1)%dim, j-d+(d+1)%dim)
			}
			if math.Abs(values[at]-want) > zeroTolerance {
				return false
			}
		}
	}
	return true
}

// Signature starts a comment in every file of weights that psimesh writes.
const Signature = "psimesh weights"

// WriteMatrixMarket writes A at full precision: N × N for multiples of I, and M × M for blocks.
func (m *Matrix) WriteMatrixMarket(w io.Writer) error {
	a := m.Sparse()
	out := &format.Matrix{Rows: a.Size(), Columns: a.Size(), Entries: make([]format.Entry, 0, len(a.Values))}
	for i := range a.Size() {
		columns, values := a.Row(i)
		for at, j := range columns {
			out.Entries = append(out.Entries, format.Entry{Row: i, Column: int(j), Value: values[at]})
		}
	}
	return format.WriteMatrixMarket(w, out, Signature+": each row is what its agent applies")
}
