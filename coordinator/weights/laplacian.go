package weights

import "context"

// Laplacian is a_kl = ρλ / d_max, where a degree counts the agent itself.
type Laplacian struct {
	Rho    float64 `json:"rho" doc:"the sum of each row; 1 for learning, below 1 for the task var" above:"0" max:"1"`
	Lambda float64 `json:"lambda" doc:"scales the weight of every link" above:"0" max:"1"`
}

// Build implements Rule.
func (r *Laplacian) Build(_ context.Context, s Setting) (*Matrix, error) {
	degree := 0
	for _, neighbours := range s.Graph.Neighbours {
		degree = max(degree, 1+len(neighbours))
	}
	return s.byLink("laplacian", r.Rho, func(int, int) float64 { return r.Rho * r.Lambda / float64(degree) })
}
