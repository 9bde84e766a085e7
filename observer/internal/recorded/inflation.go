package recorded

import (
	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/internal/linalg"
)

// inflations returns, at [to*n+from], how many times the usual variance of a
// weight at a lag falls short of White's, in the form HC3, or 1 if it does not.
// One series' residuals stand in for what is new in it as a regressor. The lags rise from 0.
func (a *autoregression) inflations(lags []int) (byLag [][]float64) {
	byLag = a.squareProducts(lags)
	for k, lag := range lags {
		inflations := byLag[k]
		for pair, inflation := range inflations {
			if lag == 0 {
				// Normal residuals with the correlation r have squares that go together by 1 + 2r².
				i, j := pair/a.n, pair%a.n
				inflation /= 1 + 2*a.noise(i, j)/a.noise(i, i)*a.noise(i, j)/a.noise(j, j)
			}
			inflations[pair] = max(1, inflation)
			if k > 1 {
				// A later lag's weight makes up for what outliers did to an earlier one's.
				inflations[pair] = max(inflations[pair], byLag[k-1][pair])
			}
		}
	}
	return byLag
}

// squareProducts returns, for each lag, the mean product of one series' squared residuals
// with another's earlier ones, each in units of its mean. The earlier are raised for their leverage.
func (a *autoregression) squareProducts(lags []int) (byLag [][]float64) {
	const leastLeft = 1e-12
	length, longest := len(a.residuals[0]), lags[len(lags)-1]
	byLag = linalg.Zeros(len(lags), a.n*a.n)
	units := make([]float64, a.n)
	for i, residuals := range a.residuals {
		units[i] = 1 / max(kernel.SquaredNorm(residuals), 1e-300)
	}
	// A tile of squares reaches past the tile of earlier ones by the longest lag.
	squares := linalg.Zeros(a.n, tileRows+longest)
	levered := linalg.Zeros(a.n, tileRows)
	var now [][]float64
	for from := 0; from < length; from += tileRows {
		for i, residuals := range a.residuals {
			part := residuals[from:min(from+tileRows+longest, length)]
			shares := squares[i]
			clear(shares[len(part):])
			for row, e := range part {
				shares[row] = e * e * units[i]
			}
			out := levered[i]
			for row, share := range shares[:len(out)] {
				left := (1 - share) * (1 - share)
				if left < leastLeft { // max is several times slower
					left = leastLeft
				}
				out[row] = share / left
			}
		}
		for k, lag := range lags {
			now = cut(now, squares, lag, lag+tileRows)
			kernel.AddProducts(byLag[k], now, levered)
		}
	}
	for _, products := range byLag {
		linalg.Scale(products, float64(a.rows))
	}
	return byLag
}
