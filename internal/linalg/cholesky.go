package linalg

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/internal/kernel"
)

// Triangle is a lower triangular matrix, or the lower half of a symmetric one: row i has i+1 entries.
type Triangle [][]float64

// NewTriangle returns a Triangle of zeros.
func NewTriangle(n int) Triangle {
	t, all := make(Triangle, n), make([]float64, n*(n+1)/2)
	for i := range t {
		t[i] = all[: i+1 : i+1]
		all = all[i+1:]
	}
	return t
}

// Factorise replaces a symmetric matrix by its Cholesky factor F, for which it
// is FFᵀ, and reports whether it was positive definite. With a floor above 0 it
// always succeeds, and all but leaves out a row whose pivot is below that share
// of its diagonal entry.
func (t Triangle) Factorise(floor float64) bool {
	const width = 8
	height := max(width, min(128, cacheNumbers/max(1, len(t)))&^(width-1))
	sums, x, y := make([]float64, height*width), make([][]float64, height), make([][]float64, width)
	for top := 0; top < len(t); top += height {
		bottom := min(top+height, len(t))
		for left := 0; left < bottom; left += width {
			first, columns := max(top, left), min(width, bottom-left)
			for i, row := range t[first:bottom] {
				x[i] = row[:left]
			}
			for j, row := range t[left : left+columns] {
				y[j] = row[:left]
			}
			clear(sums)
			if left > 0 {
				kernel.AddProducts(sums, x[:bottom-first], y[:columns])
			}
			if !t.eliminate(first, bottom, left, columns, sums, floor) {
				return false
			}
		}
	}
	return true
}

// eliminate finishes some columns of the rows from first up to bottom, given their inner products to the left of those columns.
func (t Triangle) eliminate(first, bottom, left, columns int, sums []float64, floor float64) bool {
	for j := range columns {
		pivotRow, from := t[left+j][left:], first
		if left+j >= first {
			pivot := pivotRow[j] - sums[(left+j-first)*columns+j]
			for _, v := range pivotRow[:j] {
				pivot -= v * v
			}
			if floor > 0 && !(pivot > floor*pivotRow[j]) {
				// Such a pivot is rounding. A small one would blow up the rest of its column.
				pivot = max(math.Abs(pivotRow[j]), math.SmallestNonzeroFloat32)
			}
			if !(pivot > 0) {
				return false
			}
			pivotRow[j] = math.Sqrt(pivot)
			from = left + j + 1
		}
		inverse, before := 1/pivotRow[j], pivotRow[:j]
		for i := from; i < bottom; i++ {
			row := t[i][left:][:j+1]
			rest := row[j] - sums[(i-first)*columns+j]
			for k, v := range before {
				rest -= row[k] * v
			}
			row[j] = rest * inverse
		}
	}
	return true
}

// Forward replaces x by F⁻¹x.
func (t Triangle) Forward(x []float64) {
	const height = 4
	for top := 0; top < len(t); top += height {
		rows := t[top:min(top+height, len(t))]
		var heads [height][]float64
		var sums [height]float64
		for i, row := range rows {
			heads[i] = row[:top]
		}
		kernel.AddProducts(sums[:], heads[:len(rows)], [][]float64{x[:top]})
		for i, row := range rows {
			rest := x[top+i] - sums[i]
			for j := top; j < top+i; j++ {
				rest -= row[j] * x[j]
			}
			x[top+i] = rest / row[top+i]
		}
	}
}

// Backward replaces x by F⁻ᵀx.
func (t Triangle) Backward(x []float64) {
	for i := len(t) - 1; i >= 0; i-- {
		x[i] /= t[i][i]
		AddScaled(x[:i], -x[i], t[i])
	}
}

// Solve replaces x by (FFᵀ)⁻¹x.
func (t Triangle) Solve(x []float64) {
	t.Forward(x)
	t.Backward(x)
}

// Invert sets inverse to (FFᵀ)⁻¹, and overwrites spare, of the same size.
func (t Triangle) Invert(inverse, spare *mat.Dense) {
	// The rows of spare become those of F⁻ᵀ, a few at a time so that they share each row of F.
	const height = 16
	spare.Zero()
	rows := Rows(spare)
	for top := 0; top < len(t); top += height {
		group := rows[top:min(top+height, len(t))]
		var heads [height][]float64
		for j := top; j < len(t); j++ {
			var sums [height]float64
			for i, row := range group {
				heads[i] = row[top:j]
			}
			kernel.AddProducts(sums[:], heads[:len(group)], [][]float64{t[j][top:j]})
			if j-top < len(group) {
				sums[j-top] = -1
			}
			for i, row := range group {
				row[j] = -sums[i] / t[j][j]
			}
		}
	}
	Multiply(inverse, spare, spare.T())
}
