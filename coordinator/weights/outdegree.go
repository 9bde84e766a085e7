package weights

import "context"

// OutDegree is a_kl = 1 / (1 + the number of agents that hear l). Its columns
// sum to 1, which is all that push-sum needs.
type OutDegree struct{}

// Build implements Rule.
func (*OutDegree) Build(_ context.Context, s Setting) (*Matrix, error) {
	if err := s.needOneSize("out-degree"); err != nil {
		return nil, err
	}
	listeners := make([]int, s.Graph.Agents())
	for _, neighbours := range s.Graph.Neighbours {
		for _, l := range neighbours {
			listeners[l]++
		}
	}
	return fromEntries(s.Graph, s.dims(), false, func(_, l int) float64 { return 1 / float64(1+listeners[l]) }), nil
}
