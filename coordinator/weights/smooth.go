package weights

import (
	"context"
	"errors"
	"slices"

	"github.com/psimesh/psimesh/internal/linalg"
	"github.com/psimesh/psimesh/proto/section"
)

// Smooth is A = I − μηL, with the graph's Laplacian L, from Nassif, Vlaski, Richard and
// Sayed. Agents then do not agree, but minimise Σ J_k(w_k) + (η/2)·wᵀLw.
type Smooth struct {
	Eta float64 `json:"eta" min:"0" doc:"η, the price of a difference between neighbours; 0 is no cooperation"`
}

// Build implements Rule.
func (r *Smooth) Build(_ context.Context, s Setting) (*Matrix, error) {
	if err := s.needConsensus("smooth"); err != nil {
		return nil, err
	}
	if s.StepSizes == nil {
		return nil, errors.New("the smooth rule needs a step size, and so a scenario")
	}
	m, err := s.byLink("smooth", 1, func(k, _ int) float64 { return s.StepSizes[k] * r.Eta })
	if err != nil {
		return nil, err
	}
	// Symmetric weights are stable above an eigenvalue of −1, and others while none is negative.
	a, overshoot := m.Sparse(), 0.0
	if slices.Min(s.StepSizes) == slices.Max(s.StepSizes) {
		lowest, _, _ := linalg.Extremes(a.Apply, a.Size(), 300)
		overshoot = (1 - lowest) / (2 - 1e-9)
	} else {
		for _, row := range m.Rows {
			overshoot = max(overshoot, 1-row.Values[0])
		}
	}
	if overshoot > 1 {
		return nil, section.Errorf("eta", "with this graph and step size, I − μηL is stable only for η below %.3g; lower one of the two", r.Eta/overshoot)
	}
	return m, nil
}
