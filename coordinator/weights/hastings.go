package weights

import "context"

// Hastings is a_kl = v_k / max(n_k v_k, n_l v_l), where v is an agent's noise and n counts
// the agent itself. Its Perron vector is 1/v, which makes the error least at small steps.
type Hastings struct{}

// Build implements Rule.
func (*Hastings) Build(ctx context.Context, s Setting) (*Matrix, error) {
	noise, err := s.noise("hastings")
	if err != nil {
		return nil, err
	}
	perron := make([]float64, len(noise))
	for k := range perron {
		perron[k] = 1 / noise[k].Measurement
	}
	return WithPerron(perron).Build(ctx, s)
}

// WithPerron is the Metropolis–Hastings rule that has this left Perron vector on any undirected graph.
type WithPerron []float64

// Build implements Rule.
func (p WithPerron) Build(_ context.Context, s Setting) (*Matrix, error) {
	load := func(k int) float64 { return float64(1+len(s.Graph.Neighbours[k])) / p[k] }
	return s.byLink("hastings", 1, func(k, l int) float64 { return 1 / (p[k] * max(load(k), load(l))) })
}
