package moments

import (
	"math"

	"github.com/psimesh/psimesh/internal/kernel"
)

// Dependent is the share of a variable's variance below which what is left of
// it counts as rounding error.
const Dependent = 1e-11

// Tableau is a covariance matrix on which regressions are solved by the sweep
// operator. Once the regressors x are swept, for any other variables y:
//
//	At(y, x)  is the coefficient of x in the regression of y,
//	At(y, y′) is the covariance of the residuals, and
//	At(x, x′) is minus the inverse of the regressors' covariance.
type Tableau struct {
	size     int
	v        []float64
	variance []float64
}

// NewTableau returns the symmetric matrix whose entries, for i ≤ j, are entry(i, j).
func NewTableau(size int, entry func(i, j int) float64) *Tableau {
	t := &Tableau{size: size, v: make([]float64, size*size), variance: make([]float64, size)}
	for i := range size {
		for j := i; j < size; j++ {
			e := entry(i, j)
			t.v[i*size+j], t.v[j*size+i] = e, e
		}
		t.variance[i] = t.v[i*size+i]
	}
	return t
}

// At returns an entry.
func (t *Tableau) At(i, j int) float64 { return t.v[i*t.size+j] }

// Partial returns the correlation of two swept variables, given all others that are swept.
func (t *Tableau) Partial(i, j int) float64 { return t.At(i, j) / math.Sqrt(t.At(i, i)*t.At(j, j)) }

// Variance returns the variance that a variable had before any sweep.
func (t *Tableau) Variance(i int) float64 { return t.variance[i] }

// Sweep makes k a regressor. It declines, and changes nothing, if k is constant
// or a combination of the regressors so far.
func (t *Tableau) Sweep(k int) bool {
	n := t.size
	pivot := t.v[k*n : (k+1)*n]
	d := pivot[k]
	if !(d > 0 && d > Dependent*t.variance[k]) {
		return false
	}
	for i := range n {
		if i != k {
			row := t.v[i*n : (i+1)*n]
			coefficient := row[k] / d
			kernel.AddScaled(row, row, -coefficient, pivot)
			row[k] = coefficient
		}
	}
	for j := range pivot {
		pivot[j] /= d
	}
	pivot[k] = -1 / d
	return true
}

// SweepFirst sweeps the first count variables, and returns how many it could.
func (t *Tableau) SweepFirst(count int) (rank int) {
	for k := range count {
		if t.Sweep(k) {
			rank++
		}
	}
	return rank
}
