package recorded

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/internal/linalg"
	"github.com/psimesh/psimesh/observer/internal/moments"
)

// table holds some series of all the runs, end to end.
type table struct {
	series [][]float64 // with 0 for what is missing
	// depth counts, for each row, the unbroken rows before it in its run. It is −1 where a value is missing.
	depth []int
	// scales multiply the rows, so that loud times count no more than quiet ones. It may be nil.
	scales []float64
	// residuals are those of the latest fit.
	residuals [][]float64
	fitScales []float64 // working memory of fit
}

func newTable(runs []Run, members []int, scratch *Scratch) *table {
	rows := 0
	for _, run := range runs {
		rows += run.rows()
	}
	t := &table{depth: make([]int, rows), fitScales: scratch.vector(rows)}
	for _, member := range members {
		t.residuals = append(t.residuals, scratch.vector(rows))
		// One whole run needs no copy.
		if len(runs) == 1 && missingRows(runs[0][member]) == nil {
			t.series = append(t.series, runs[0][member])
		} else {
			t.series = append(t.series, t.join(runs, member, scratch.vector(rows)))
		}
	}
	start := 0
	for _, run := range runs {
		depth := t.depth[start:][:run.rows()]
		start += run.rows()
		for row := 1; row < len(depth); row++ {
			if depth[row] == 0 {
				depth[row] = depth[row-1] + 1
			}
		}
	}
	return t
}

// join sets out to one series of all the runs, marks the rows that it misses, and returns it.
func (t *table) join(runs []Run, member int, out []float64) []float64 {
	start := 0
	for _, run := range runs {
		copy(out[start:], run[member])
		for _, row := range missingRows(run[member]) {
			out[start+row] = 0
			t.depth[start+row] = -1
		}
		start += run.rows()
	}
	return out
}

// rowsWith counts the rows that have so many before them.
func (t *table) rowsWith(past int) (rows int) {
	for _, depth := range t.depth {
		if depth >= past {
			rows++
		}
	}
	return rows
}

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

// calmingScales returns a scale for each row that undoes a loudness which the series share
// and which lasts, or nil if there is none. A row's scale follows from earlier rows alone.
func (a *autoregression) calmingScales(scratch *Scratch) []float64 {
	const lasting, memory, quietest = 0.3, 0.6, 0.02
	defer scratch.release(scratch.lent)
	loudness := scratch.vector(len(a.residuals[0]))
	clear(loudness)
	for i, residuals := range a.residuals {
		if noise := a.noise(i, i); noise > 0 {
			unit := 1 / (noise * float64(a.n))
			for row, e := range residuals[:len(loudness)] {
				loudness[row] += e * e * unit
			}
		}
	}
	logs := scratch.vector(len(loudness))[:0]
	for _, l := range loudness {
		if l > 0 {
			logs = append(logs, math.Log(l+quietest))
		}
	}
	if len(logs) < longRun || !(stat.Correlation(logs[1:], logs[:len(logs)-1], nil) > lasting) {
		return nil
	}
	scales, level := make([]float64, len(loudness)), 1.0
	for row, l := range loudness {
		scales[row] = 1 / math.Sqrt(level+quietest)
		if l > 0 {
			level = memory*level + (1-memory)*l
		}
	}
	return scales
}

// missedLag returns the lag up to the horizon, and outside the fit, at which two
// residuals are most correlated, or 0 if chance explains them all. It reads about
// as many rows as the work allows.
func (a *autoregression) missedLag(horizon, work int) (best int) {
	const chance, leastRows = 0.05, 2000
	tests := a.n * a.n * horizon
	end := min(len(a.residuals[0]), max(leastRows, work/tests))
	bar := -distuv.UnitNormal.Quantile(chance / 2 / float64(tests))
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
			if !(z > bar) {
				continue
			}
			// Two outliers that meet make a large product, and an equally large spread.
			spread := 0.0
			for row, e := range a.residuals[i][lag:end] {
				spread += e * e * a.residuals[j][row] * a.residuals[j][row]
			}
			z = min(z, math.Abs(product)/math.Sqrt(spread))
			if z > bar {
				bar, best = z, lag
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
