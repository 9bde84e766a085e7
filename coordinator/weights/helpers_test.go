package weights

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/internal/testkit"
	"github.com/psimesh/psimesh/proto/section"
)

// failer is what testing.TB and rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func reference(name string) *graph.Graph {
	return testkit.Must((&graph.File{File: section.File("testdata/" + name + ".edges")}).Read(testkit.Files{}))
}

// linked returns the graph of links such as "0-1 1-2".
func linked(links string) *graph.Graph {
	text := strings.NewReplacer(" ", "\n", "-", " ").Replace(links)
	return testkit.Must((&graph.File{File: "g.edges"}).Read(testkit.Files{"g.edges": text}))
}

func generated(source graph.Source, seed uint64) *graph.Graph {
	return testkit.Must(graph.Build(source, graph.Setting{Seed: seed}))
}

func size(agents int) graph.Size { return graph.Size{Agents: agents} }

func setting(g *graph.Graph, source subspace.Source, dim int) Setting {
	return Setting{Graph: g, Subspace: testkit.Must(source.Build(subspace.Setting{Graph: g, Dims: slices.Repeat([]int{dim}, g.Agents())}))}
}

func smooth(g *graph.Graph, rank int) Setting { return setting(g, &subspace.Laplacian{Rank: rank}, 1) }

// dense writes out the M × M matrix straight from the rows, as an agent reads them.
func dense(m *Matrix) *mat.Dense {
	offsets := subspace.Offsets(m.Dims)
	a := mat.NewDense(offsets[len(m.Dims)], offsets[len(m.Dims)], nil)
	for k, row := range m.Rows {
		values := row.Values
		for _, l := range append([]int{k}, m.Graph.Neighbours[k]...) {
			for i := range m.Dims[k] {
				if !row.Blocks {
					a.Set(offsets[k]+i, offsets[l]+i, values[0])
					continue
				}
				copy(a.RawRowView(offsets[k] + i)[offsets[l]:], values[:m.Dims[l]])
				values = values[m.Dims[l]:]
			}
			if !row.Blocks {
				values = values[1:]
			}
		}
	}
	return a
}

// validGap checks (12), (13) and (10) with gonum alone, and returns 1 − ‖A − P_U‖₂.
func validGap(t failer, m *Matrix, s *subspace.Subspace) float64 {
	t.Helper()
	a, u := dense(m), s.InBlocks().Basis
	var right, left, rest mat.Dense
	right.Mul(a, u)
	left.Mul(a.T(), u)
	right.Sub(&right, u)
	left.Sub(&left, u)
	if miss := math.Max(mat.Norm(&right, math.Inf(1)), mat.Norm(&left, math.Inf(1))); !(miss <= 1e-12) {
		t.Fatalf("the equalities are missed by %g", miss)
	}
	rest.Mul(u, u.T())
	rest.Sub(a, &rest)
	var svd mat.SVD
	svd.Factorize(&rest, mat.SVDNone)
	gap := 1 - svd.Values(nil)[0]
	if !(gap > 0) {
		t.Fatalf("the gap is %g", gap)
	}
	return gap
}

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("got the error %v, want one with %q", err, word)
		}
	}
}

// forget empties the cache of solutions.
func forget() { solutions = &cache{maxBytes: solutions.maxBytes} }
