package recorded

import (
	"math"

	"github.com/psimesh/psimesh/internal/linalg"
	"github.com/psimesh/psimesh/observer/internal/moments"
)

// explainedShare is how much of a series' variance the others are expected to
// explain. It sets the ridge, which so fades as the rows outnumber the series.
const explainedShare = 0.1

// shrunk returns deviates from ridge regressions, at [to*n+from]: within the
// sample, and at the first lag. They are biased, and so test nothing, but from
// few rows they rank the pairs far better than least squares does.
func (a *autoregression) shrunk() (within, lagged []float64) {
	n, rows := a.n, float64(a.rows)
	ridge := float64(n) / (explainedShare * rows)
	innovations := a.ownInnovations()
	size := func(j int) float64 { return math.Sqrt(a.covariance.At(j, j)) }
	past := linalg.Square(n, func(i, j int) float64 { return a.covariance.At(i, j) / (size(i) * size(j)) })
	cross := linalg.Square(n, func(i, j int) float64 { return innovations[i].with(a, j) / size(j) })

	t := moments.NewTableau(n, withRidge(past.At, ridge))
	t.SweepFirst(n)
	inverse := linalg.Square(n, func(i, j int) float64 { return -t.At(i, j) })
	weights := linalg.Product(cross, inverse)
	spread := linalg.Product(linalg.Product(inverse, past), inverse)
	explained := linalg.Product(weights, cross.T())
	fitted := linalg.Product(linalg.Product(weights, past), weights.T())
	left := linalg.Square(n, func(i, j int) float64 {
		sum := fitted.At(i, j) - 2*explained.At(i, j)
		for k, v := range innovations[j].variables {
			sum += innovations[j].factors[k] * innovations[i].with(a, v)
		}
		return sum
	})
	partial := partials(n, withRidge(left.At, ridge))
	within = linalg.Data(linalg.Square(n, func(i, j int) float64 { return partial(i, j) * (1 + ridge) * math.Sqrt(rows) }))
	lagged = linalg.Data(linalg.Square(n, func(i, j int) float64 { return weights.At(i, j) * math.Sqrt(rows/spread.At(j, j)) }))
	return within, lagged
}

func withRidge(covariance func(i, j int) float64, ridge float64) func(i, j int) float64 {
	return func(i, j int) float64 {
		if i == j {
			return (1 + ridge) * covariance(i, i)
		}
		return covariance(i, j)
	}
}

// combination is a weighted sum of an autoregression's variables.
type combination struct {
	variables []int
	factors   []float64
}

// with returns its covariance with a variable.
func (c combination) with(a *autoregression, variable int) (sum float64) {
	for k, v := range c.variables {
		sum += c.factors[k] * a.covariance.At(v, variable)
	}
	return sum
}

// ownInnovations returns what each series' own past leaves unexplained, with variance 1.
func (a *autoregression) ownInnovations() []combination {
	innovations := make([]combination, a.n)
	for i := range innovations {
		c := combination{variables: []int{a.present(i)}}
		for k := range a.lags {
			c.variables = append(c.variables, k*a.n+i)
		}
		t := moments.NewTableau(len(c.variables), func(u, v int) float64 { return a.covariance.At(c.variables[u], c.variables[v]) })
		c.factors = make([]float64, len(c.variables))
		c.factors[0] = 1
		var swept []int
		for k := 1; k < len(c.variables); k++ {
			if t.Sweep(k) {
				swept = append(swept, k)
			}
		}
		for _, k := range swept {
			c.factors[k] = -t.At(0, k)
		}
		for k := range c.factors {
			c.factors[k] /= math.Sqrt(t.At(0, 0))
		}
		innovations[i] = c
	}
	return innovations
}
