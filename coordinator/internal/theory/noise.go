package theory

import (
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/internal/linalg"
	"github.com/psimesh/psimesh/internal/random"
)

// Noise returns how noisy each agent's gradients are. A regression knows. Other
// costs are sampled at the optimum, or at 0 where that is nil.
func Noise(costs []learn.Cost, dims []int, optimum [][]float64, seed uint64) ([]weights.Noise, error) {
	const pairs = 256
	noise := make([]weights.Noise, len(costs))
	for k, cost := range costs {
		if regression, ok := cost.(learn.GaussianRegression); ok {
			h, v := regression.Variances()
			noise[k] = weights.Noise{Gradient: float64(dims[k]) * h * v, Measurement: v}
			continue
		}
		at, first, second := learn.NewMat(dims[k], 1), learn.NewMat(dims[k], 1), learn.NewMat(dims[k], 1)
		if optimum != nil {
			at.Fill(optimum[k])
		}
		step := learn.Step{Seed: random.NewKey(seed, "theory.noise").Rand().Uint64(), Agent: k, Round: 1, Lanes: 1}
		trace := 0.0
		for range pairs {
			for _, out := range []learn.Mat{first, second} {
				step.Reset()
				step.Draw++
				if err := cost.Gradient(&step, at, out); err != nil {
					return nil, err
				}
			}
			linalg.AddScaled(first.V, -1, second.V)
			trace += linalg.Dot(first.V, first.V) / (2 * pairs)
		}
		noise[k] = weights.Noise{Gradient: trace, Measurement: trace}
	}
	return noise, nil
}
