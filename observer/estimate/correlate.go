package estimate

import (
	"math"
	"math/cmplx"
)

// oneLag is R₁, which needs no inverse.
func oneLag(v *view) fitted { return combineLags(v, 0, 1) }

// residual is R₁ − R₀, the covariance of a series' change with the others' past.
func residual(v *view) fitted { return combineLags(v, -1, 1) }

// partialCorrelation is the correlation of two series within one round, given
// all the others. It suits series that mix faster than they are sampled.
func partialCorrelation(v *view) fitted {
	t := v.cov.Of(v.psi(0))
	t.SweepFirst(len(v.channels))
	stdError := bartlett(v, []float64{1})
	pair := v.entrywise(func(i, j int) (float64, float64) {
		return t.Partial(i, j), stdError(i, j) / math.Sqrt(t.Variance(i)*t.Variance(j))
	})
	return func(from, to int) Pair {
		p := pair(from, to)
		p.SameSample = true
		return p
	}
}

// combineLags estimates Σ c_k R_k, averaged with its transpose unless links are directed.
func combineLags(v *view, c ...float64) fitted {
	stdError := bartlett(v, c)
	sum := func(i, j int) (s float64) {
		for lag, factor := range c {
			s += factor * v.lagged(lag, i, j)
		}
		return s
	}
	return v.entrywise(func(i, j int) (float64, float64) {
		if v.directed {
			return sum(i, j), stdError(i, j)
		}
		return (sum(i, j) + sum(j, i)) / 2, stdError(i, j)
	})
}

const frequencies = 256

// bartlett returns the standard error of what combineLags estimates. By
// Bartlett's formula its variance is the mean over frequencies of
// |c|²(S_ii S_jj + S_ij²)/n, where the correlation stands in for the coherence.
func bartlett(v *view, c []float64) func(i, j int) float64 {
	gains := gain(c)
	shaped := make([][]float64, len(v.channels))
	for i := range shaped {
		shaped[i] = spectrum(v, i)
		for f, g := range gains {
			if !v.directed {
				g = complex(real(g), 0)
			}
			shaped[i][f] *= cmplx.Abs(g)
		}
	}
	return func(i, j int) float64 {
		sum := 0.0
		for f, s := range shaped[i] {
			sum += s * shaped[j][f]
		}
		shared := v.lagged(0, i, j) / v.lagged(0, i, i) * v.lagged(0, i, j) / v.lagged(0, j, j)
		return math.Sqrt(sum / frequencies * (1 + shared) / float64(v.cov.Freedom))
	}
}

// spectrum returns the power of a series' own autoregression at each frequency.
func spectrum(v *view, series int) []float64 {
	filter, variance := ownFilter(v, series, v.Lags)
	power := make([]float64, frequencies)
	for f, g := range gain(filter) {
		power[f] = variance / (real(g)*real(g) + imag(g)*imag(g))
	}
	return power
}

// ownFilter fits a series to its own past. It returns the filter, by lag, that
// turns the series into the residual, and the residual's variance.
func ownFilter(v *view, series, lags int) (filter []float64, variance float64) {
	variables := make([]int, lags+1)
	for lag := range variables {
		variables[lag] = lag*v.Channels + v.channels[series]
	}
	t := v.cov.Of(variables)
	filter = make([]float64, lags+1)
	filter[0] = 1
	order := 0
	for order < lags && t.Sweep(order+1) {
		order++
	}
	for lag := 1; lag <= order; lag++ {
		filter[lag] = -t.At(0, lag)
	}
	return filter, t.At(0, 0)
}

var rotations = func() (r [frequencies]complex128) {
	for f := range r {
		r[f] = cmplx.Rect(1, math.Pi*(float64(f)+0.5)/frequencies)
	}
	return r
}()

// gain returns a filter's response at each frequency.
func gain(filter []float64) []complex128 {
	gains := make([]complex128, frequencies)
	for f, rotation := range rotations {
		for lag := len(filter) - 1; lag >= 0; lag-- {
			gains[f] = gains[f]*rotation + complex(filter[lag], 0)
		}
	}
	return gains
}
