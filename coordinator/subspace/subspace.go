// Package subspace builds the constraint w ∈ range(U) of Nassif, Vlaski and
// Sayed, "Distributed inference over networks under subspace constraints".
package subspace

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/internal/linalg"
	"github.com/psimesh/psimesh/proto/section"
)

// Subspace is where the agents' estimates, stacked in agent order, must lie.
type Subspace struct {
	Dims []int // each agent's size M_k
	// Basis has orthonormal columns. With Blocks it is U itself, with a row for
	// each coordinate of each agent. Otherwise it has a row for each agent, all
	// agents have one size, and U is Basis ⊗ I.
	Basis  *mat.Dense
	Blocks bool
	// Own lists, rising, the entries that are tied to no other. Each is one more column of U,
	// after those of Basis, which is 0 in these rows. Only a large subspace with Blocks has any.
	Own []int
	// Ranks lists, rising, the lower ranks at which the first columns of Basis span a subspace of the same kind.
	Ranks []int
	// Notes tell the user of anything that was assumed or left out.
	Notes []string
}

// Source is a scenario's subspace section.
type Source interface {
	Build(Setting) (*Subspace, error)
}

// Setting is what a Source may use.
type Setting struct {
	Graph *graph.Graph
	Dims  []int
	Files section.Files
}

// Kinds lists the subspaces that a scenario may choose.
var Kinds = section.Table[Source]{
	{Name: "consensus", Doc: "all agents estimate the same vector", New: func() Source { return &Consensus{} }},
	{Name: "laplacian", Doc: "estimates vary smoothly over the graph: the first eigenvectors of its Laplacian", New: func() Source { return &Laplacian{} }},
	{Name: "clusters", Doc: "the agents of each cluster estimate the same vector", New: func() Source { return &Clusters{} }},
	{Name: "overlapping", Doc: "agents share some entries of their vectors", New: func() Source { return &Overlapping{} }},
	{Name: "polynomial", Doc: "estimates are a polynomial of the agents' positions", New: func() Source { return &Polynomial{Degree: 1} }},
	{Name: "file", Doc: "the span of the columns of a matrix", New: func() Source { return &File{} }},
}

const (
	// maxEntries bounds the size of a basis, which is stored in full.
	maxEntries = 1 << 26
	// negligible is the length below which what is left of a unit vector counts as rounding.
	negligible = 1e-10
)

// Rank returns P, or P/L where U is Basis ⊗ I_L.
func (s *Subspace) Rank() int { return s.SharedRank() + len(s.Own) }

// Copies returns the size of the I in U = Basis ⊗ I, which is 1 with Blocks.
func (s *Subspace) Copies() int {
	if s.Blocks {
		return 1
	}
	return s.Dims[0]
}

// Dimension returns P, the number of columns of U.
func (s *Subspace) Dimension() int { return s.Rank() * s.Copies() }

// Offsets returns where each agent's entries start in a stacked vector, and last its length M.
func Offsets(dims []int) []int {
	offsets := make([]int, len(dims)+1)
	for k, dim := range dims {
		offsets[k+1] = offsets[k] + dim
	}
	return offsets
}

// Reduce sets z, of length P, to Uᵀw for the stacked estimates w.
func (s *Subspace) Reduce(z, w []float64) {
	clear(z)
	s.eachEntry(func(u float64, from, to, copies int) {
		for c := range copies {
			z[to+c] += u * w[from+c]
		}
	})
}

// Expand sets the stacked estimates w to Uz.
func (s *Subspace) Expand(w, z []float64) {
	clear(w)
	s.eachEntry(func(u float64, to, from, copies int) {
		for c := range copies {
			w[to+c] += u * z[from+c]
		}
	})
}

// eachEntry visits the non-zero entries of Basis, with the row and column of U at which their copies start.
func (s *Subspace) eachEntry(visit func(u float64, row, column, copies int)) {
	copies := s.Copies()
	for i := range s.Basis.RawMatrix().Rows {
		for j, u := range s.Basis.RawRowView(i) {
			if u != 0 {
				visit(u, i*copies, j*copies, copies)
			}
		}
	}
	first := s.SharedRank()
	for j, i := range s.Own {
		visit(1, i, first+j, 1)
	}
}

// Project replaces the stacked estimates w by P_U·w.
func (s *Subspace) Project(w []float64) {
	z := make([]float64, s.Dimension())
	s.Reduce(z, w)
	s.Expand(w, z)
}

// InBlocks returns the same subspace with U written out.
func (s *Subspace) InBlocks() *Subspace {
	if s.Blocks {
		return s
	}
	full := &Subspace{Dims: s.Dims, Basis: new(mat.Dense), Blocks: true}
	if s.Rank() > 0 {
		full.Basis.Kronecker(s.Basis, linalg.Identity(s.Copies()))
	}
	return full
}

// Leading returns the span of the first rank columns of Basis.
func (s *Subspace) Leading(rank int) *Subspace {
	lower, _ := slices.BinarySearch(s.Ranks, rank)
	basis := mat.DenseCopyOf(s.Basis.Slice(0, s.Basis.RawMatrix().Rows, 0, rank))
	return &Subspace{Dims: s.Dims, Basis: basis, Blocks: s.Blocks, Ranks: s.Ranks[:lower]}
}

func ranksBelow(rank int) []int {
	var ranks []int
	for r := 1; r < rank; r++ {
		ranks = append(ranks, r)
	}
	return ranks
}

// Restrict returns the subspace as the given agents alone see it, in the given
// order. The rank may drop, and Basis is empty if it drops to 0.
func (s *Subspace) Restrict(agents []int) *Subspace {
	cut := &Subspace{Basis: new(mat.Dense), Blocks: s.Blocks}
	offsets, copies := Offsets(s.Dims), s.Copies()
	columns := make([][]float64, s.SharedRank())
	rows := 0
	for _, k := range agents {
		cut.Dims = append(cut.Dims, s.Dims[k])
		for i := offsets[k] / copies; i < offsets[k+1]/copies; i++ {
			for j := range columns {
				columns[j] = append(columns[j], s.Basis.At(i, j))
			}
			if s.IsOwn(i) {
				cut.Own = append(cut.Own, rows)
			}
			rows++
		}
	}
	if basis := linalg.Orthonormalise(columns, negligible); len(basis) > 0 {
		cut.Basis = linalg.FromColumns(basis)
	}
	if cut.Own == nil {
		return cut
	}
	return cut.fullIfSmall()
}

// perAgent returns the subspace with a basis of one row for each agent.
func (s Setting) perAgent(columns [][]float64) (*Subspace, error) {
	if k := slices.IndexFunc(s.Dims, func(dim int) bool { return dim != s.Dims[0] }); k >= 0 {
		return nil, fmt.Errorf("this subspace needs agents of one size, but agent %q has %d entries and agent %q has %d; "+
			"use the kind overlapping, or a file with a row for each entry", s.Graph.Names[0], s.Dims[0], s.Graph.Names[k], s.Dims[k])
	}
	return &Subspace{Dims: s.Dims, Basis: linalg.FromColumns(columns)}, nil
}

// zeros returns the columns of a basis to be, unless it would be too large.
func zeros(rows, count int) ([][]float64, error) {
	if count > maxEntries/rows {
		return nil, fmt.Errorf("a basis of %d rows and %d columns is past the limit of %d entries; use a lower rank", rows, count, maxEntries)
	}
	return slices.Collect(slices.Chunk(make([]float64, rows*count), rows)), nil
}
