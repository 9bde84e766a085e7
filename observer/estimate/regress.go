package estimate

import (
	"math"
	"slices"

	"github.com/psimesh/psimesh/observer/internal/moments"
)

const (
	grangerName          = "granger"
	grangerSymmetricName = "granger-symmetric"
)

// granger is equation (4) of Matta, Santos and Sayed, "Tomography of large
// adaptive networks under the dense latent regime": R₁R₀⁻¹ on the taps alone.
// Hidden agents bias it, so links are told by size and not by a test.
func granger(v *view) fitted { return regress(v, v.psi(0), v.psi(1), nil).pair }

// grangerSymmetric averages granger with its transpose, which halves the variance.
func grangerSymmetric(v *view) fitted {
	r := regress(v, v.psi(0), v.psi(1), nil)
	return v.entrywise(func(i, j int) (float64, float64) {
		return (r.coefficient(i, j) + r.coefficient(j, i)) / 2, math.Sqrt(r.variance(i, j)+r.variance(j, i)) / 2
	})
}

// leastError floors a coefficient's standard error, in units of the response's
// size over the regressor's. A fit can be exact, and rounding is no link.
const leastError = 1e-7

// solved is a regression of one variable for each series on another.
type solved struct {
	*view
	table                 *moments.Tableau
	regressors, responses int // where they start in the table
	swept                 []bool
	freedom               int
}

func regress(v *view, responses, regressors, given []int) *solved {
	r := &solved{view: v, regressors: len(given), responses: len(given) + len(regressors)}
	r.table = v.cov.Of(slices.Concat(given, regressors, responses))
	r.freedom = v.cov.Freedom
	for variable := range r.responses {
		swept := r.table.Sweep(variable)
		r.swept = append(r.swept, swept)
		if swept {
			r.freedom--
		}
	}
	r.freedom = max(1, r.freedom)
	return r
}

// autoregress regresses every ψ on so many lags of all. The first lag is the regressor, and earlier gives the others.
func autoregress(v *view, lags int) *solved {
	var past []int
	for lag := lags; lag > 1; lag-- {
		past = append(past, v.psi(lag)...)
	}
	return regress(v, v.psi(0), v.psi(1), past)
}

// earlier returns the same regression, as one on the given variables that stand so many sets before the regressors.
func (r *solved) earlier(sets int) *solved {
	moved := *r
	moved.regressors -= sets * len(r.channels)
	return &moved
}

func (r *solved) coefficient(i, j int) float64 {
	if !r.swept[r.regressors+j] {
		return 0
	}
	return r.table.At(r.responses+i, r.regressors+j)
}

// noise returns the covariance of two residuals, over the degrees of freedom.
func (r *solved) noise(i, k int) float64 {
	n := r.table.At(r.responses+i, r.responses+k) / float64(r.freedom)
	if i == k {
		return max(n, 0) + leastError*leastError*r.table.Variance(r.responses+i)
	}
	return n
}

// precision returns an entry of the inverse of the regressors' covariance.
func (r *solved) precision(j, l int) float64 { return -r.table.At(r.regressors+j, r.regressors+l) }

func (r *solved) variance(i, j int) float64 { return r.noise(i, i) * r.precision(j, j) }

// pair tests a block B as one, by tr(N⁻¹ B P⁻¹ Bᵀ) with noise N and precision P.
func (r *solved) pair(from, to int) Pair {
	top, left := r.first[to], r.first[from]
	rows, columns := r.first[to+1]-top, r.first[from+1]-left
	if slices.Contains(r.swept[r.regressors+left:][:columns], false) {
		return Pair{}
	}
	if rows*columns == 1 {
		b, variance := r.coefficient(top, left), r.variance(top, left)
		return r.view.pair(to, []float64{b}, []float64{math.Sqrt(variance)}, b*b/variance, r.freedom)
	}
	block, stdErrors := make([]float64, rows*columns), make([]float64, rows*columns)
	for e := range block {
		block[e] = r.coefficient(top+e/columns, left+e%columns)
		stdErrors[e] = math.Sqrt(r.variance(top+e/columns, left+e%columns))
	}
	byNoise := solve(rows, columns, block, func(i, k int) float64 { return r.noise(top+i, top+k) })
	byPrecision := solve(columns, rows, transpose(block, columns), func(j, l int) float64 { return r.precision(left+j, left+l) })
	statistic := 0.0
	for e, x := range transpose(byPrecision, rows) {
		statistic += x * byNoise[e]
	}
	return r.view.pair(to, block, stdErrors, max(statistic, 0), r.freedom-rows+1)
}

// solve returns M⁻¹B for a symmetric M, leaving out its dependent rows.
func solve(rows, columns int, b []float64, m func(i, k int) float64) []float64 {
	t := moments.NewTableau(rows+columns, func(i, j int) float64 {
		switch {
		case j < rows:
			return m(i, j)
		case i < rows:
			return b[i*columns+j-rows]
		}
		return 0
	})
	var swept []int
	for i := range rows {
		if t.Sweep(i) {
			swept = append(swept, i)
		}
	}
	x := make([]float64, len(b))
	for _, i := range swept {
		for j := range columns {
			x[i*columns+j] = t.At(i, rows+j)
		}
	}
	return x
}

func transpose(m []float64, columns int) []float64 {
	out, rows := make([]float64, len(m)), len(m)/columns
	for e, x := range m {
		out[e%columns*rows+e/columns] = x
	}
	return out
}
