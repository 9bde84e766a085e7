package linalg

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/internal/num"
)

// Sparse is a square matrix in compressed rows. Row i has the entries from
// Start[i] up to Start[i+1], with rising columns.
type Sparse struct {
	Start   []int
	Columns []int32
	Values  []float64
}

// NewSparse returns a matrix with no rows yet, and room for the given entries.
func NewSparse(entries int) *Sparse {
	return &Sparse{Start: []int{0}, Columns: make([]int32, 0, entries), Values: make([]float64, 0, entries)}
}

// Append adds an entry to the row that is being built.
func (s *Sparse) Append(column int, value float64) {
	s.Columns = append(s.Columns, int32(column))
	s.Values = append(s.Values, value)
}

// EndRow completes the row that is being built.
func (s *Sparse) EndRow() { s.Start = append(s.Start, len(s.Columns)) }

// Size returns the number of rows.
func (s *Sparse) Size() int { return len(s.Start) - 1 }

// Row returns the entries of row i. They share memory with s.
func (s *Sparse) Row(i int) (columns []int32, values []float64) {
	return s.Columns[s.Start[i]:s.Start[i+1]], s.Values[s.Start[i]:s.Start[i+1]]
}

// At returns one entry.
func (s *Sparse) At(i, j int) float64 {
	columns, values := s.Row(i)
	if at, found := slices.BinarySearch(columns, int32(j)); found {
		return values[at]
	}
	return 0
}

// With returns the matrix that has the pattern of s and the given values.
func (s *Sparse) With(values []float64) *Sparse {
	return &Sparse{Start: s.Start, Columns: s.Columns, Values: values}
}

// Apply sets out to s·x.
func (s *Sparse) Apply(out, x []float64) {
	for i := range out {
		columns, values := s.Row(i)
		sum := 0.0
		for at, j := range columns {
			sum += values[at] * x[j]
		}
		out[i] = sum
	}
}

// ApplyToRows sets out to s·X, where both hold a matrix of the given width by rows.
func (s *Sparse) ApplyToRows(out, x []float64, width int) {
	var in [][]float64
	for i := range s.Size() {
		columns, values := s.Row(i)
		in = in[:0]
		for _, j := range columns {
			in = append(in, x[int(j)*width:][:width])
		}
		if row := out[i*width:][:width]; len(in) == 0 {
			clear(row)
		} else {
			kernel.Mix(row, values, in)
		}
	}
}

// Transpose returns sᵀ.
func (s *Sparse) Transpose() *Sparse {
	n := s.Size()
	t := &Sparse{Start: make([]int, n+1), Columns: make([]int32, len(s.Columns)), Values: make([]float64, len(s.Columns))}
	for _, j := range s.Columns {
		t.Start[j+1]++
	}
	for j := range n {
		t.Start[j+1] += t.Start[j]
	}
	next := slices.Clone(t.Start)
	for i := range n {
		columns, values := s.Row(i)
		for at, j := range columns {
			t.Columns[next[j]], t.Values[next[j]] = int32(i), values[at]
			next[j]++
		}
	}
	return t
}

// Dense returns s with all its zeros.
func (s *Sparse) Dense() *mat.Dense {
	d := mat.NewDense(s.Size(), s.Size(), nil)
	for i := range s.Size() {
		columns, values := s.Row(i)
		for at, j := range columns {
			d.Set(i, int(j), values[at])
		}
	}
	return d
}

// SparseOf returns the entries of a square matrix that are not zero.
func SparseOf(a *mat.Dense) *Sparse {
	s := NewSparse(0)
	for _, row := range Rows(a) {
		for j, v := range row {
			if v != 0 {
				s.Append(j, v)
			}
		}
		s.EndRow()
	}
	return s
}

// Restrict returns the matrix of some rows and the same columns, which are given in rising order.
func (s *Sparse) Restrict(rows []int) *Sparse {
	part := NewSparse(len(s.Values))
	for _, i := range rows {
		columns, values := s.Row(i)
		for at, j := range columns {
			if place, kept := slices.BinarySearch(rows, int(j)); kept {
				part.Append(place, values[at])
			}
		}
		part.EndRow()
	}
	return part
}

// Parts labels the connected parts of the graph of the entries of s, taken as
// undirected, from 0 in the order of their first rows.
func (s *Sparse) Parts() (labels []int, count int) {
	root := num.UpTo(s.Size())
	find := func(i int) int {
		for root[i] != i {
			root[i] = root[root[i]]
			i = root[i]
		}
		return i
	}
	for i := range root {
		columns, _ := s.Row(i)
		for _, j := range columns {
			a, b := find(i), find(int(j))
			root[max(a, b)] = min(a, b)
		}
	}
	labels = make([]int, len(root))
	for i := range labels {
		if first := find(i); first < i {
			labels[i] = labels[first]
		} else {
			labels[i] = count
			count++
		}
	}
	return labels, count
}
