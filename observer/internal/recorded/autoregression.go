package recorded

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/internal/linalg"
	"github.com/psimesh/psimesh/observer/internal/moments"
)

// autoregression is a weighted least-squares fit of every series to some lags of
// all. Its variables are the series at each of the lags in turn, and then at lag 0.
type autoregression struct {
	n, rows int
	lags    []int
	// covariance is that of the variables, and solved the same with the lags swept.
	covariance, solved *moments.Tableau
	swept              []bool
	// residuals are scaled like their rows, and are 0 in the rows that were not used.
	// The table's next fit overwrites them.
	residuals [][]float64
}

func (a *autoregression) present(i int) int { return len(a.lags)*a.n + i }

// noise returns the covariance of two series' residuals.
func (a *autoregression) noise(i, j int) float64 { return a.solved.At(a.present(i), a.present(j)) }

// fit needs rising lags, and at least one row with the last of them.
func (t *table) fit(lags []int) *autoregression {
	longest := lags[len(lags)-1]
	a := &autoregression{n: len(t.series), rows: t.rowsWith(longest), lags: lags}
	scales := t.fitScales[longest:]
	for row := range scales {
		switch {
		case t.depth[longest+row] < longest:
			scales[row] = 0
		case t.scales == nil:
			scales[row] = 1
		default:
			scales[row] = t.scales[longest+row]
		}
	}
	var variables [][]float64
	for _, lag := range append(slices.Clone(lags), 0) {
		for _, x := range t.series {
			variables = append(variables, x[longest-lag:][:len(scales)])
		}
	}
	covariance, means := weightedCovariance(variables, scales, a.rows)
	a.covariance = moments.NewTableau(len(variables), covariance)
	a.solved = moments.NewTableau(len(variables), covariance)
	regressors := a.present(0)
	for v := range regressors {
		a.swept = append(a.swept, a.solved.Sweep(v))
	}
	a.residuals = t.residuals[:a.n]
	a.fillResiduals(variables, means, scales)
	return a
}

// tileRows is so few that all variables of those rows stay in the processor's cache.
const tileRows = 512

func (a *autoregression) fillResiduals(variables [][]float64, means, scales []float64) {
	const rows = tileRows / 4 // a tile is read once for every few series, so it should stay in the nearest cache
	regressors := a.present(0)
	unused := len(a.residuals[0]) - len(scales)
	coefficients, constants := make([]float64, a.n*regressors), slices.Clone(means[regressors:])
	for i := range a.n {
		clear(a.residuals[i][:unused])
		for v, swept := range a.swept {
			if swept {
				coefficients[i*regressors+v] = a.solved.At(a.present(i), v)
				constants[i] -= coefficients[i*regressors+v] * means[v]
			}
		}
	}
	tile, fitted := make([]float64, regressors*rows), make([]float64, a.n*rows)
	ones := slices.Repeat([]float64{1}, rows)
	for from := 0; from < len(scales); from += rows {
		part := scales[from:min(from+rows, len(scales))]
		for v, x := range variables[:regressors] {
			copy(tile[v*rows:][:len(part)], x[from:])
		}
		kernel.Multiply(fitted, kernel.ByRows(coefficients, a.n, regressors), tile, rows, false)
		scaled := !allOnes(part)
		for i, constant := range constants {
			out, values := a.residuals[i][unused+from:][:len(part)], variables[a.present(i)][from:][:len(part)]
			fit := fitted[i*rows:][:len(part)]
			kernel.AddScaled(out, values, -constant, ones)
			linalg.AddScaled(out, -1, fit)
			if scaled {
				floats.Mul(out, part)
			}
		}
	}
}

func allOnes(scales []float64) bool {
	return !slices.ContainsFunc(scales, func(scale float64) bool { return scale != 1 })
}

// cut sets tile to the rows of each series from one up to another, and returns it.
func cut(tile, series [][]float64, from, to int) [][]float64 {
	tile = tile[:0]
	for _, x := range series {
		tile = append(tile, x[from:to])
	}
	return tile
}

// weightedCovariance returns that of the scaled variables, about their weighted means.
func weightedCovariance(variables [][]float64, scales []float64, rows int) (covariance func(i, j int) float64, means []float64) {
	size := len(variables) + 1 // the last is the constant
	products := make([]float64, size*size)
	tile, scaled := make([][]float64, size), make([]float64, size*tileRows)
	for from := 0; from < len(scales); from += tileRows {
		part := scales[from:min(from+tileRows, len(scales))]
		unscaled := allOnes(part)
		for v, x := range variables {
			out, in := scaled[v*tileRows:][:len(part)], x[from:][:len(part)]
			if unscaled {
				tile[v] = in
				continue
			}
			tile[v] = floats.MulTo(out, part, in)
		}
		tile[size-1] = part
		kernel.AddProducts(products, tile, tile)
	}
	sums := products[(size-1)*size:]
	for _, sum := range sums[:size-1] {
		means = append(means, sum/sums[size-1])
	}
	return func(i, j int) float64 { return (products[i*size+j] - means[i]*sums[j]) / float64(rows) }, means
}
