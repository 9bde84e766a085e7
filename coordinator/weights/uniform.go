package weights

import (
	"context"
	"fmt"

	"github.com/psimesh/psimesh/internal/linalg"
	"github.com/psimesh/psimesh/proto/plan"
)

// Uniform is a_kl = 1/n_k, where n_k counts the agent itself.
type Uniform struct{}

// Build implements Rule.
func (*Uniform) Build(_ context.Context, s Setting) (*Matrix, error) {
	return s.proportional("uniform", func(int) float64 { return 1 })
}

// proportional shares each row out among the agent and its neighbours, by their merits.
func (s Setting) proportional(rule string, merit func(agent int) float64) (*Matrix, error) {
	if err := s.needConsensus(rule); err != nil {
		return nil, err
	}
	m := &Matrix{Graph: s.Graph, Dims: s.dims(), Rows: make([]plan.Row, s.Graph.Agents())}
	for k, neighbours := range s.Graph.Neighbours {
		values := []float64{merit(k)}
		for _, l := range neighbours {
			values = append(values, merit(l))
		}
		linalg.Scale(values, 1/linalg.Sum(values))
		m.Rows[k].Values = values
	}
	return m, nil
}

func (s Setting) needConsensus(rule string) error {
	switch {
	case s.Subspace == nil:
		return s.needSubspace(rule)
	case !s.Subspace.IsConsensus():
		return fmt.Errorf("the %s rule takes no subspace but consensus; leave the subspace out, or use the rule least-error", rule)
	}
	return nil
}
