package weights

import (
	"context"
	"fmt"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/internal/linalg"
)

// Projection is A = P_U, the centralised solution (2). Every agent must hear
// every other, so the Matrix comes with a complete graph.
type Projection struct{}

// maxProjectionRows bounds a matrix that has no zeros.
const maxProjectionRows = 3000

// Build implements Rule.
func (*Projection) Build(_ context.Context, s Setting) (*Matrix, error) {
	if err := s.needSubspace("projection"); err != nil {
		return nil, err
	}
	u := s.Subspace
	if rows := newLayout(u.Dims, u.Blocks).size(); rows > maxProjectionRows {
		return nil, fmt.Errorf("the projection would be a full matrix of %d rows, past the limit of %d; use fewer agents", rows, maxProjectionRows)
	}
	u, err := u.Full()
	if err != nil {
		return nil, err
	}
	var links []graph.Link
	for k := range s.Graph.Agents() {
		for l := range k {
			links = append(links, graph.Link{From: l, To: k})
		}
	}
	complete := graph.New(s.Graph.Names, links, false)
	complete.Positions, complete.Spherical = s.Graph.Positions, s.Graph.Spherical
	complete.Notes = s.Graph.Notes
	return fromEntries(complete, u.Dims, u.Blocks, func(i, j int) float64 {
		if u.Rank() == 0 {
			return 0
		}
		return linalg.Dot(u.Basis.RawRowView(i), u.Basis.RawRowView(j))
	}), nil
}
