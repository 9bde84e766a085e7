// Package factor finds noise that many series share, and what it adds to regression weights.
package factor

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/psimesh/psimesh/internal/linalg"
	"github.com/psimesh/psimesh/observer/internal/moments"
)

// Loadings fits covariance = λλᵀ + a diagonal by maximum likelihood, and returns λ.
func Loadings(n int, covariance func(i, j int) float64) []float64 {
	const steps = 50
	inverse := moments.NewTableau(n, covariance)
	inverse.SweepFirst(n)
	own, loadings := make([]float64, n), make([]float64, n)
	for i := range own {
		own[i] = math.Abs(1 / inverse.At(i, i))
	}
	// Power iteration on the covariance in units of each series' own noise, which is revised as it goes.
	direction, next := linalg.Generic(n), make([]float64, n)
	for step := range steps {
		linalg.Normalise(direction)
		for i := range next {
			next[i] = 0
			for j, d := range direction {
				if j != i {
					next[i] += covariance(i, j) * d / math.Sqrt(own[i]*own[j])
				}
			}
			next[i] += (covariance(i, i)/own[i] - 1) * direction[i]
		}
		strength := max(0, linalg.Dot(direction, next))
		copy(direction, next)
		linalg.Normalise(next)
		for i := range loadings {
			loadings[i] = next[i] * math.Sqrt(strength*own[i])
			if step >= steps/3 {
				// No series may stand for the factor all by itself.
				own[i] = max(covariance(i, i)-loadings[i]*loadings[i], math.Abs(0.5/inverse.At(i, i)))
			}
		}
	}
	return loadings
}

// Share returns the c for which most of the weights are c times their patterns,
// to within their standard errors, and the standard error of c. The others are links.
func Share(weights, stdErrors, patterns []float64) (c, stdError float64) {
	const steps, reach = 5, 3
	type ratio struct{ value, precision float64 }
	var ratios []ratio
	for i, pattern := range patterns {
		if r := (ratio{weights[i] / pattern, math.Abs(pattern / stdErrors[i])}); math.Abs(r.value)+r.precision < math.MaxFloat64 {
			ratios = append(ratios, r)
		}
	}
	if len(ratios) == 0 {
		return 0, 0
	}
	values, precisions := make([]float64, len(ratios)), make([]float64, len(ratios))
	slices.SortFunc(ratios, func(a, b ratio) int { return cmp.Compare(a.value, b.value) })
	for i, r := range ratios {
		values[i], precisions[i] = r.value, r.precision
	}
	c = stat.Quantile(0.5, stat.Empirical, values, precisions)
	for range steps {
		var sum, total float64
		for _, r := range ratios {
			if math.Abs(r.value-c)*r.precision <= reach {
				sum += r.precision * r.precision * r.value
				total += r.precision * r.precision
			}
		}
		if total == 0 {
			break
		}
		c = sum / total
		stdError = 1 / math.Sqrt(total)
	}
	return c, stdError
}
