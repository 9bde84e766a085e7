package linalg

import (
	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/internal/kernel"
)

// cacheNumbers is how many numbers a loop may count on finding in the cache.
const cacheNumbers = 1 << 15

// Product returns a·b. It is fastest where b is the T of a Dense.
func Product(a, b mat.Matrix) *mat.Dense {
	rows, _ := a.Dims()
	_, columns := b.Dims()
	c := mat.NewDense(rows, columns, nil)
	Multiply(c, a, b)
	return c
}

// Multiply sets c, which is neither a nor b, to a·b.
func Multiply(c *mat.Dense, a, b mat.Matrix) {
	x, y := Rows(a), Rows(b.T())
	if len(x[0]) != len(y[0]) {
		panic(mat.ErrShape)
	}
	width := min(len(y), max(16, cacheNumbers/len(y[0])&^3))
	panel := make([]float64, len(x)*width)
	for left := 0; left < len(y); left += width {
		columns := y[left:min(left+width, len(y))]
		clear(panel)
		kernel.AddProducts(panel, x, columns)
		for i := range x {
			copy(c.RawRowView(i)[left:], panel[i*len(columns):][:len(columns)])
		}
	}
}

// Rows returns the rows of a. Those of a Dense share its memory.
func Rows(a mat.Matrix) [][]float64 {
	dense, ok := a.(*mat.Dense)
	if !ok {
		count, columns := a.Dims()
		dense = mat.NewDense(count, columns, nil)
		if original, ok := a.T().(*mat.Dense); ok {
			Transpose(Rows(dense), Rows(original))
		} else {
			dense.Copy(a)
		}
	}
	rows := make([][]float64, dense.RawMatrix().Rows)
	for i := range rows {
		rows[i] = dense.RawRowView(i)
	}
	return rows
}

// Transpose sets out[j][i] to in[i][j].
func Transpose(out, in [][]float64) {
	i := 0
	// Eight rows at a time fill whole cache lines of out.
	for ; i+8 <= len(in); i += 8 {
		n := len(out)
		a, b, c, d := in[i][:n], in[i+1][:n], in[i+2][:n], in[i+3][:n]
		e, f, g, h := in[i+4][:n], in[i+5][:n], in[i+6][:n], in[i+7][:n]
		for j, row := range out {
			to := (*[8]float64)(row[i:])
			to[0], to[1], to[2], to[3], to[4], to[5], to[6], to[7] = a[j], b[j], c[j], d[j], e[j], f[j], g[j], h[j]
		}
	}
	for ; i < len(in); i++ {
		for j, row := range out {
			row[i] = in[i][j]
		}
	}
}

// Data returns the entries of a matrix that is not a slice of another, by rows.
func Data(a *mat.Dense) []float64 { return a.RawMatrix().Data }
