package weights

import "context"

// Adaptive is the relative-variance rule with variances that agents estimate as they go.
type Adaptive struct {
	Nu float64 `json:"nu" above:"0" max:"1" doc:"the share of each variance that a round's sample replaces"`
}

// Build implements Rule. It returns the weights that agents start from.
func (*Adaptive) Build(_ context.Context, s Setting) (*Matrix, error) {
	return s.proportional("adaptive", func(int) float64 { return 1 })
}
