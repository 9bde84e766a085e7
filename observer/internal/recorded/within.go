package recorded

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/psimesh/psimesh/observer/internal/factor"
	"github.com/psimesh/psimesh/observer/internal/moments"
)

// partials returns all partial correlations of a covariance, each given all other series.
func partials(n int, covariance func(i, j int) float64) func(i, j int) float64 {
	t := moments.NewTableau(n, covariance)
	t.SweepFirst(n)
	return t.Partial
}

// sharedNoise returns the loadings of a factor that ties most of the residuals together, or nil.
func (a *autoregression) sharedNoise() []float64 {
	const fewestSeries, mostOfIt, sure = 5, 0.7, 3
	if a.n < fewestSeries {
		return nil
	}
	loadings := factor.Loadings(a.n, a.noise)
	partial := partials(a.n, a.noise)
	var pairs, agreeing, total, left float64
	for i := range a.n {
		for j := range i {
			size := math.Sqrt(a.noise(i, i) * a.noise(j, j))
			r, rest := a.noise(i, j)/size, (a.noise(i, j)-loadings[i]*loadings[j])/size
			total += r * r
			left += rest * rest
			// If one of the series drove the rest, these would be unrelated once it is given.
			agreeing += math.Copysign(1, partial(i, j)*loadings[i]*loadings[j])
			pairs++
		}
	}
	if left < (1-mostOfIt)*total && agreeing > sure*math.Sqrt(pairs) {
		return loadings
	}
	return nil
}

// separated returns, at [i*n+j], the partial correlation of two series given all
// others or, if that is beyond the floor, the weakest given a few of their
// neighbours, as in the PC algorithm. Given their child, two parents are correlated.
func separated(n int, covariance func(i, j int) float64, floor float64) []float64 {
	const maxNeighbours = 6
	partial := partials(n, covariance)
	neighbours := make([][]int, n)
	for i := range neighbours {
		for j := range n {
			if j != i && math.Abs(partial(i, j)) > floor/2 {
				neighbours[i] = append(neighbours[i], j)
			}
		}
		slices.SortStableFunc(neighbours[i], func(a, b int) int { return cmp.Compare(math.Abs(partial(i, b)), math.Abs(partial(i, a))) })
		neighbours[i] = neighbours[i][:min(maxNeighbours, len(neighbours[i]))]
	}
	weakest := make([]float64, n*n)
	for i := range n {
		for j := range i {
			r := partial(i, j)
			for _, around := range [][]int{neighbours[i], neighbours[j]} {
				around = slices.DeleteFunc(slices.Clone(around), func(k int) bool { return k == i || k == j })
				for subset := uint(0); subset < 1<<len(around) && math.Abs(r) > floor/2; subset++ {
					if given := partialGiven(covariance, i, j, around, subset); math.Abs(given) < math.Abs(r) {
						r = given
					}
				}
			}
			weakest[i*n+j] = r
			weakest[j*n+i] = r
		}
	}
	return weakest
}

// partialGiven returns the correlation of i and j given the others whose bits are set in subset.
func partialGiven(covariance func(i, j int) float64, i, j int, others []int, subset uint) float64 {
	series := []int{i, j}
	for ; subset != 0; subset &= subset - 1 {
		series = append(series, others[bits.TrailingZeros(subset)])
	}
	return partials(len(series), func(a, b int) float64 { return covariance(series[a], series[b]) })(0, 1)
}
