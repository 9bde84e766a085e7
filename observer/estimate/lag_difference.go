package estimate

import (
	"math"

	"github.com/psimesh/psimesh/proto/plan"
)

const (
	lagDifferenceName = "lag-difference"
	lagDifferenceLags = 3
)

// lagDifference is (R₁ − R₃)/σ². If A is symmetric and every agent's input has
// the variance σ², then R_k = σ²Aᵏ(I − A²)⁻¹, so this is A whatever is hidden,
// and R₀ − R₂ is σ²I.
func lagDifference(plan.Observer) *estimator {
	return &estimator{name: lagDifferenceName, lags: lagDifferenceLags, fit: fitLagDifference, examine: examineLagDifference}
}

func fitLagDifference(v *view) fitted {
	variance := inputVariance(v)
	return combineLags(v, 0, 1/variance, 0, -1/variance)
}

func examineLagDifference(q *fitInput) *testedEstimate {
	f := newTestedEstimate(q.estimate(lagDifferenceName, fitLagDifference), joinLarger)
	f.require(!q.Directed && symmetricModel(q),
		"the series do not fit symmetric weights with white inputs of one variance, so this estimator is biased: "+ranking)
	f.require(!q.Disturbed && !q.Late && !q.Nonlinear && !q.Memory, "the weights are not the same in every round, so this estimator may be biased: use auto")
	f.require(!q.Unsettled, unsettled)
	return f
}

func inputVariance(v *view) (variance float64) {
	for i := range v.channels {
		variance += math.Abs(v.lagged(0, i, i)-v.lagged(2, i, i)) / float64(len(v.channels))
	}
	return variance
}

// symmetricModel checks what lag-difference assumes by what follows from it: R₀ − R₂ = σ²I.
func symmetricModel(q *fitInput) bool {
	inflation := q.typicalInflation()
	for _, v := range q.views {
		n, variance := len(v.channels), inputVariance(v)
		stdError := bartlett(v, []float64{1, 0, -1})
		criticalZ := critical(assumptionChance/float64(n*n)) * math.Sqrt(inflation)
		var sum, pairs float64
		for i := range n {
			for j := range i + 1 {
				excess := v.lagged(0, i, j) - (v.lagged(2, i, j)+v.lagged(2, j, i))/2
				if i == j {
					excess -= variance
				}
				z := excess / stdError(i, j)
				if math.Abs(z) > criticalZ {
					return false
				}
				sum += z * z / inflation
				pairs++
			}
		}
		if sum/pairs > 1.2+critical(assumptionChance)*math.Sqrt(2/pairs)+10/pairs {
			return false
		}
	}
	return true
}
