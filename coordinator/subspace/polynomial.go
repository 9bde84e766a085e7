package subspace

import (
	"errors"
	"fmt"
	"slices"

	"github.com/psimesh/psimesh/internal/linalg"
	"github.com/psimesh/psimesh/proto/section"
)

// Polynomial is the span of the polynomials of the agents' positions.
type Polynomial struct {
	Degree int `json:"degree" doc:"the highest total degree; 0 is consensus, and 1 in the plane has rank 3" min:"0" max:"20"`
}

// maxPolynomials bounds the rank, far above any for which weights exist on a sparse graph.
const maxPolynomials = 500

// Build implements Source.
func (p *Polynomial) Build(s Setting) (*Subspace, error) {
	if s.Graph.Positions == nil {
		return nil, errors.New("the agents have no positions; use a geometric graph, a grid or a graph file with coordinates, or the kind laplacian")
	}
	n, axes := s.Graph.Agents(), centredAxes(s.Graph.Positions)
	// Each degree comes from the orthonormal polynomials of the last one, which
	// stays well conditioned where plain powers do not.
	basis, from := [][]float64{constant(n)}, 0
	var ranks []int
	for range p.Degree {
		latest := basis[from:]
		from = len(basis)
		ranks = append(ranks, len(basis))
		for _, lower := range latest {
			for _, axis := range axes {
				product := make([]float64, n)
				for k := range product {
					product[k] = lower[k] * axis[k]
				}
				linalg.Normalise(product)
				basis = linalg.Extend(basis, product, 1e-8)
			}
			if len(basis) > min(maxPolynomials, maxEntries/n) {
				return nil, section.Errorf("degree", "degree %d gives a rank past the limit of %d; use a lower degree", p.Degree, min(maxPolynomials, maxEntries/n))
			}
		}
	}
	u, err := s.perAgent(basis)
	if err != nil {
		return nil, err
	}
	u.Ranks = slices.DeleteFunc(slices.Compact(ranks), func(rank int) bool { return rank == len(basis) })
	u.Notes = []string{fmt.Sprintf("polynomials of degree %d in these positions have rank %d", p.Degree, len(basis))}
	return u, nil
}

// centredAxes returns each coordinate of all the agents, from the middle of its range.
func centredAxes(positions [][]float64) [][]float64 {
	axes := make([][]float64, len(positions[0]))
	for d := range axes {
		for _, point := range positions {
			axes[d] = append(axes[d], point[d])
		}
		middle := (slices.Min(axes[d]) + slices.Max(axes[d])) / 2
		for k := range axes[d] {
			axes[d][k] -= middle
		}
	}
	return axes
}
