package weights

import (
	"context"
	"fmt"
	"slices"
)

// RelativeVariance gives agent l a weight in proportion to 1/γ²_l, where γ²_l is
// μ²_l times the trace of its gradient noise.
type RelativeVariance struct{}

// Build implements Rule.
func (*RelativeVariance) Build(_ context.Context, s Setting) (*Matrix, error) {
	noise, err := s.noise("relative-variance")
	if err != nil {
		return nil, err
	}
	return s.proportional("relative-variance", func(l int) float64 {
		return 1 / (s.StepSizes[l] * s.StepSizes[l] * noise[l].Gradient)
	})
}

// Noise is how noisy one agent's data are.
type Noise struct {
	// Gradient is the trace of the gradient noise's covariance, at the optimum.
	Gradient float64
	// Measurement is the variance of a regression's noise. For other tasks it is Gradient.
	Measurement float64
}

func (s Setting) noise(rule string) ([]Noise, error) {
	if err := s.needConsensus(rule); err != nil {
		return nil, err
	}
	if s.Noise == nil || s.StepSizes == nil {
		return nil, fmt.Errorf("the %s rule needs a task and a strategy, and so a scenario", rule)
	}
	noise, err := s.Noise()
	if k := slices.IndexFunc(noise, func(n Noise) bool { return !(n.Gradient > 0) }); k >= 0 {
		return nil, fmt.Errorf("the %s rule weighs agents by their noise, and the gradients of agent %q have none; use the rule metropolis, or noisy data", rule, s.Graph.Names[k])
	}
	return noise, err
}
