package weights

import (
	"cmp"
	"context"

	"github.com/psimesh/psimesh/proto/plan"
)

// Metropolis is a_kl = ρ / max(d_k, d_l), where a degree counts the agent itself.
type Metropolis struct {
	Rho float64 `json:"rho" doc:"the sum of each row; 1 for learning, below 1 for the task var" above:"0" max:"1"`
}

// Build implements Rule.
func (r *Metropolis) Build(_ context.Context, s Setting) (*Matrix, error) {
	neighbours := s.Graph.Neighbours
	return s.byLink("metropolis", r.Rho, func(k, l int) float64 {
		return r.Rho / float64(1+max(len(neighbours[k]), len(neighbours[l])))
	})
}

// byLink gives each link its weight, and each agent what is left of sum.
func (s Setting) byLink(rule string, sum float64, weight func(k, l int) float64) (*Matrix, error) {
	if err := cmp.Or(s.needOneSize(rule), s.needTwoWay("the "+rule+" rule")); err != nil {
		return nil, err
	}
	m := &Matrix{Graph: s.Graph, Dims: s.dims(), Rows: make([]plan.Row, s.Graph.Agents())}
	for k, neighbours := range s.Graph.Neighbours {
		values, given := make([]float64, 1+len(neighbours)), 0.0
		for i, l := range neighbours {
			values[1+i] = weight(k, l)
			given += values[1+i]
		}
		values[0] = sum - given
		m.Rows[k].Values = values
	}
	return m, nil
}
