package weights

import "context"

// Identity is A = I, the baseline without cooperation.
type Identity struct{}

// Build implements Rule.
func (*Identity) Build(_ context.Context, s Setting) (*Matrix, error) {
	return fromEntries(s.Graph, s.dims(), !oneSize(s.dims()), func(i, j int) float64 {
		if i == j {
			return 1
		}
		return 0
	}), nil
}
