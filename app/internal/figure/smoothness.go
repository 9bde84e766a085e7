package figure

import (
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg/draw"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/internal/linalg"
)

// maxSpectrumAgents bounds the dense eigendecomposition.
const maxSpectrumAgents = 1000

// Smoothness draws Figure 1 of Nassif, Vlaski and Sayed: the links, the
// spectrum of the agents' targets, and the errors from them. It returns nil for
// a large graph, and unless all agents have targets of one size.
func Smoothness(g *graph.Graph, targets [][]float64, curves Chart) *Figure {
	if g.Agents() > maxSpectrumAgents || len(targets) != g.Agents() ||
		slices.ContainsFunc(targets, func(w []float64) bool { return len(w) == 0 || len(w) != len(targets[0]) }) {
		return nil
	}
	links := g.Links()
	matrix := func(c draw.Canvas) {
		linkMatrix(legend(c, []legendEntry{{text: "link matrix"}}), g.Agents(), g.Directed, layer{style: pen(blue, 1), links: links})
	}
	content := Chart{
		X: Axis{Label: "eigenvalue of the Laplacian"}, Y: Axis{Label: "share of the target's energy", Include: []float64{0}},
		Series: []Series{spectrum(graph.New(g.Names, links, false), targets)}, Heading: "spectrum of the target",
	}
	width, height := curves.size(panelHeight+10, panelHeight-20)
	return panels(width, height, matrix, content.draw, curves.draw).
		named("smoothness", "Inference under smoothness", "The Laplacian has a weight of 1 on each link. "+Bands(curves.Series))
}

// spectrum returns ‖(v_mᵀ ⊗ I) w°‖² / ‖w°‖² against λ_m, for the Laplacian's eigenpairs.
func spectrum(g *graph.Graph, targets [][]float64) Series {
	laplacian := mat.NewDense(g.Agents(), g.Agents(), nil)
	for k, neighbours := range g.Neighbours {
		laplacian.Set(k, k, float64(len(neighbours)))
		for _, l := range neighbours {
			laplacian.Set(k, l, -1)
		}
	}
	values, vectors := linalg.Eigen(laplacian)
	s, total := Series{X: values, mark: asStems}, 0.0
	for _, component := range linalg.Rows(linalg.Product(vectors.T(), linalg.FromColumns(targets).T())) {
		energy := linalg.Dot(component, component)
		s.Y = append(s.Y, energy)
		total += energy
	}
	for m := range s.Y {
		s.Y[m] /= total
	}
	return s
}
