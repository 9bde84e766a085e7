package design

import (
	"math"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/internal/linalg"
)

// exactGain returns F from full matrices, and fails if A − P_U has an eigenvalue outside (−1, 1).
func exactGain(t *testing.T, a *linalg.Sparse, basis *mat.Dense) float64 {
	n := a.Size()
	f := -float64(n)
	for _, sign := range []float64{1, -1} {
		factor := linalg.NewTriangle(n)
		for i, row := range factor {
			for j := range row {
				row[j] = sign * (a.At(i, j) - linalg.Dot(basis.RawRowView(i), basis.RawRowView(j)))
			}
			row[i]++
		}
		if !factor.Factorise(0) {
			t.Fatal("the weights have no gap")
		}
		inverse := mat.NewDense(n, n, nil)
		factor.Invert(inverse, mat.NewDense(n, n, nil))
		f += mat.Trace(inverse) / 2
	}
	return f
}

func TestTheMethodForLargeNetworksBeatsTheCliqueRule(t *testing.T) {
	agents := 300
	if os.Getenv("PSIMESH_LARGE") != "" {
		agents = 10_000 // the exact F of both then takes a quarter of an hour
	}
	source := &graph.Geometric{Size: graph.Size{Agents: agents}, Radius: math.Sqrt(30.8 / math.Pi / float64(agents))}
	g, err := graph.Build(source, graph.Setting{Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	u, err := (&subspace.Laplacian{Rank: 3}).Build(subspace.Setting{Graph: g, Dims: slices.Repeat([]int{1}, agents)})
	if err != nil {
		t.Fatal(err)
	}
	p := Problem{Neighbours: g.Neighbours, Basis: u.Basis}
	solution, err := leastErrorSparse(t.Context(), p, nil)
	if err != nil || solution.A == nil {
		t.Fatalf("no weights: %v", err)
	}
	pattern := newPattern(p)
	plain := make([]float64, len(pattern.pairs))
	pattern.gather(plain, 1, newCliqueSum(p, pattern).matrix().Values)
	tuned := exactGain(t, solution.A, u.Basis)
	cliques := exactGain(t, pattern.weightsOf(plain, 0), u.Basis)
	t.Logf("%d agents, %d links: F is %.4g, and %.4g by the clique rule", agents, len(g.Links()), tuned, cliques)
	if p.CheckSize() == nil {
		best, err := leastError(t.Context(), p, Goal{}, nil)
		if err != nil {
			t.Fatal(err)
		}
		t.Logf("the least F is %.4g", exactGain(t, best.A, u.Basis))
	}
	if tuned >= cliques {
		t.Errorf("F is %.4g, and %.4g by the clique rule", tuned, cliques)
	}
}
