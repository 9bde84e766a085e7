package theory

import (
	"math"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/linalg"
)

// stableStep returns a step size below which every agent alone is stable, and so
// is any network of them with ‖A‖₂ ≤ 1. It is 0 if some cost tells neither its
// limit nor its true gradient.
func stableStep(costs []learn.Cost, dims []int) float64 {
	limit := math.Inf(1)
	for k, cost := range costs {
		switch cost := cost.(type) {
		case learn.StepLimiter:
			limit = min(limit, cost.StableStep())
		case learn.Expecter:
			limit = min(limit, 2/steepest(cost, dims[k]))
		default:
			return 0
		}
	}
	if !(limit > 0) || math.IsInf(limit, 0) {
		return 0
	}
	return limit
}

// steepest returns the largest curvature of a cost at 0, where runs start.
func steepest(cost learn.Expecter, dim int) float64 {
	at, behind := make([]float64, dim), make([]float64, dim)
	_, high, _ := linalg.Extremes(func(out, x []float64) {
		clear(at)
		linalg.AddScaled(at, differenceStep, x)
		cost.ExpectedGradient(at, out)
		linalg.AddScaled(at, -2*differenceStep, x)
		cost.ExpectedGradient(at, behind)
		for i := range out {
			out[i] = (out[i] - behind[i]) / (2 * differenceStep)
		}
	}, dim, min(dim, 20))
	return max(high, 0)
}
