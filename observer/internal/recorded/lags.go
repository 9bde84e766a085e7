package recorded

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/internal/linalg"
)

// chooseLags adds the lag that the residuals miss most, until they miss none.
func (b *batch) chooseLags(t *table, first *autoregression, horizon, work int) {
	const maxAdded, plenty = 12, 45
	b.horizon = horizon
	if horizon == 0 {
		// A lag costs that many rows of every run, and may cost a quarter of them all.
		b.horizon = 1
		for b.horizon < defaultHorizon && 4*t.rowsWith(b.horizon+2) >= 3*first.rows {
			b.horizon++
		}
	}
	fits := func(lags []int) bool {
		regressors := len(lags) * first.n
		return regressors <= maxRegressors && t.rowsWith(slices.Max(lags)) >= LeastRows(regressors)
	}
	b.autoregression, b.tested = first, []int{1}
	if t.scales != nil {
		b.autoregression = t.fit(b.tested)
	}
	for range maxAdded {
		lag := b.missedLag(b.horizon, work)
		if lag == 0 {
			break
		}
		more := union(b.tested, []int{lag})
		b.crowded = !fits(padded(more))
		if b.crowded {
			break
		}
		b.tested = more
		b.autoregression = t.fit(more)
	}
	// The second lag is where hidden series leave their traces.
	if more := union(b.tested, []int{2}); b.horizon > 1 && first.rows >= plenty*first.n && fits(padded(more)) {
		b.tested = more
	}
	if lags := padded(b.tested); fits(lags) && 2*t.rowsWith(slices.Max(lags)) >= first.rows {
		b.autoregression = t.fit(lags)
	} else {
		b.tested, b.crowded = b.lags, true
	}
}

// padded adds the lag after each, without which the tests fail on series that wander (Toda and Yamamoto).
func padded(lags []int) []int {
	next := slices.Clone(lags)
	for i := range next {
		next[i]++
	}
	return union(lags, next)
}

func union(a, b []int) []int {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// missedLag returns the lag up to the horizon, and outside the fit, at which two
// residuals are most correlated, or 0 if chance explains them all. It reads about
// as many rows as the work allows.
func (a *autoregression) missedLag(horizon, work int) (best int) {
	const chance, leastRows = 0.05, 2000
	tests := a.n * a.n * horizon
	end := min(len(a.residuals[0]), max(leastRows, work/tests))
	criticalZ := -distuv.UnitNormal.Quantile(chance / 2 / float64(tests))
	sizes := make([]float64, a.n)
	for i, e := range a.residuals {
		sizes[i] = linalg.Norm(e[:end])
	}
	rows := float64(min(a.rows, end))
	var lags []int
	for lag := 1; lag <= min(horizon, end-1); lag++ {
		if !slices.Contains(a.lags, lag) {
			lags = append(lags, lag)
		}
	}
	for k, products := range a.laggedProducts(lags, end) {
		lag := lags[k]
		for pair, product := range products {
			i, j := pair/a.n, pair%a.n
			z := math.Abs(product) / (sizes[i] * sizes[j]) * math.Sqrt(rows)
			if !(z > criticalZ) {
				continue
			}
			// Two outliers that meet make a large product, and an equally large spread.
			spread := 0.0
			for row, e := range a.residuals[i][lag:end] {
				spread += e * e * a.residuals[j][row] * a.residuals[j][row]
			}
			z = min(z, math.Abs(product)/math.Sqrt(spread))
			if z > criticalZ {
				criticalZ, best = z, lag
			}
		}
	}
	return best
}

// laggedProducts returns, for each lag, the products of the residuals up to a row with the earlier ones.
func (a *autoregression) laggedProducts(lags []int, end int) (byLag [][]float64) {
	byLag = linalg.Zeros(len(lags), a.n*a.n)
	var now, before [][]float64
	// All lags use a tile while it is in the cache.
	for from := 0; from < end; from += tileRows {
		for k, lag := range lags {
			if to := min(from+tileRows, end-lag); from < to {
				now = cut(now, a.residuals, from+lag, to+lag)
				before = cut(before, a.residuals, from, to)
				kernel.AddProducts(byLag[k], now, before)
			}
		}
	}
	return byLag
}
