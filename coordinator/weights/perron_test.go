package weights

import (
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/internal/testkit"
)

func TestThePerronVectorIsKeptByTheWeights(t *testing.T) {
	for _, agents := range []int{30, maxDensePerron + 1} {
		undirected := generated(&graph.SmallWorld{Size: size(agents), Degree: 8, Probability: 0.3}, 1)
		links := undirected.Links()
		for k := range agents {
			links = append(links, graph.Link{From: (k + 1) % agents, To: k})
		}
		for _, g := range []*graph.Graph{undirected, graph.New(undirected.Names, links, true)} {
			s := smooth(g, 1)
			m := testkit.Must((&Uniform{}).Build(t.Context(), s))
			p := Inspect(m, s.Subspace)
			if p.Err() != nil || p.Reversible == g.Directed || len(p.Perron) != agents {
				t.Fatalf("%d agents, directed %v: reversible %v, %v", agents, g.Directed, p.Reversible, p.Err())
			}
			image := make([]float64, agents)
			for k, neighbours := range g.Neighbours {
				for _, l := range append([]int{k}, neighbours...) {
					image[l] += p.Perron[k] / float64(1+len(neighbours))
				}
			}
			if !floats.EqualApprox(image, p.Perron, 1e-10) || !floats.EqualApprox([]float64{floats.Sum(image)}, []float64{float64(agents)}, 1e-9) {
				t.Errorf("%d agents, directed %v: pᵀA is not pᵀ", agents, g.Directed)
			}
		}
	}
}
