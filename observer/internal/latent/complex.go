package latent

import (
	"math"
	"math/cmplx"

	"github.com/psimesh/psimesh/internal/kernel"
)

// matrix is a small complex matrix. Each row holds its real parts and then its
// imaginary parts, so that the real kernels can multiply it.
type matrix [][]float64

func newMatrix(rows, columns int, entry func(i, j int) complex128) matrix {
	m := make(matrix, rows)
	values := make([]float64, 2*rows*columns)
	for i := range m {
		row := values[2*i*columns:][:2*columns]
		for j := range columns {
			e := entry(i, j)
			row[j] = real(e)
			row[columns+j] = imag(e)
		}
		m[i] = row
	}
	return m
}

func (m matrix) columns() int { return len(m[0]) / 2 }

func (m matrix) at(i, j int) complex128 { return complex(m[i][j], m[i][len(m[i])/2+j]) }

func (m matrix) adjoint() matrix {
	return newMatrix(m.columns(), len(m), func(i, j int) complex128 { return cmplx.Conj(m.at(j, i)) })
}

// timesAdjoint returns m·bᴴ.
func (m matrix) timesAdjoint(b matrix) matrix {
	// The imaginary part of x·ȳ is the real part of x times the conjugate of iy.
	turned := newMatrix(len(b), b.columns(), func(i, j int) complex128 { return 1i * b.at(i, j) })
	width := 2 * len(b)
	values := make([]float64, len(m)*width)
	kernel.AddProducts(values, m, append(b[:len(b):len(b)], turned...))
	product := make(matrix, len(m))
	for i := range product {
		product[i] = values[i*width:][:width]
	}
	return product
}

// cholesky returns the lower triangular L with m = LLᴴ, or nil if m is not positive definite.
func (m matrix) cholesky() matrix {
	n := len(m)
	l := make([]complex128, n*n)
	for i := range n {
		for j := range i + 1 {
			rest := m.at(i, j)
			for k := range j {
				rest -= l[i*n+k] * cmplx.Conj(l[j*n+k])
			}
			switch {
			case j < i:
				l[i*n+j] = rest * complex(1/real(l[j*n+j]), 0)
			case real(rest) > 0:
				l[i*n+i] = complex(math.Sqrt(real(rest)), 0)
			default:
				return nil
			}
		}
	}
	return newMatrix(n, n, func(i, j int) complex128 { return l[i*n+j] })
}

// lowerInverse inverts a Cholesky factor.
func (m matrix) lowerInverse() matrix {
	n := len(m)
	inverse := make([]complex128, n*n)
	for i := range n {
		row := inverse[i*n:][:i+1]
		row[i] = 1
		for k := range i {
			factor := m.at(i, k)
			for j, e := range inverse[k*n:][:k+1] {
				row[j] -= factor * e
			}
		}
		for j := range row {
			row[j] *= complex(1/m[i][i], 0)
		}
	}
	return newMatrix(n, n, func(i, j int) complex128 { return inverse[i*n+j] })
}

// logDeterminant returns that of the matrix whose Cholesky factor is m.
func (m matrix) logDeterminant() (sum float64) {
	for i, row := range m {
		sum += 2 * math.Log(row[i])
	}
	return sum
}
