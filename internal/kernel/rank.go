package kernel

import (
	"math"
	"math/bits"

	"github.com/psimesh/psimesh/internal/num"
)

// CopyOrdered copies from, and turns NaN into +Inf, so that any two numbers can be compared.
func CopyOrdered(out, from []float64) {
	need(from, len(out))
	copyOrdered(out, from)
}

func copyOrderedPortable(out, from []float64) {
	for i, v := range from[:len(out)] {
		if math.IsNaN(v) {
			v = math.Inf(1)
		}
		out[i] = v
	}
}

// Sorter sorts the columns of a matrix by Batcher's merge exchange. Its comparisons do
// not depend on the data, so each runs along two rows without a branch.
type Sorter struct {
	rows  int
	pairs [][2]int32
}

// Sort sorts each column of a matrix of so many rows, which holds no NaN.
func (s *Sorter) Sort(matrix []float64, rows int) {
	if rows < 2 {
		return
	}
	if rows != s.rows {
		s.plan(rows)
	}
	exchange(matrix, len(matrix)/rows, s.pairs)
}

func (s *Sorter) plan(rows int) {
	s.rows, s.pairs = rows, s.pairs[:0]
	top := 1 << bits.Len(uint(rows-1)) / 2
	for p := top; p > 0; p /= 2 {
		for q, r, d := top, 0, p; d > 0; q, r, d = q/2, p, q-p {
			for i := range rows - d {
				if i&p == r {
					s.pairs = append(s.pairs, [2]int32{int32(i), int32(i + d)})
				}
			}
		}
	}
}

func exchangePortable(matrix []float64, width int, pairs [][2]int32) {
	for _, pair := range pairs {
		low, high := matrix[int(pair[0])*width:][:width], matrix[int(pair[1])*width:][:width]
		for i, a := range low {
			x, y := math.Float64bits(a), math.Float64bits(high[i])
			swap := (x ^ y) & -num.Bit[uint64](high[i] < a)
			low[i], high[i] = math.Float64frombits(x^swap), math.Float64frombits(y^swap)
		}
	}
}

// Largest finds, for each column of a matrix, the first row that holds its largest number.
// It passes over NaN, so a caller can strike out what it has taken. The matrix has len(rows) columns.
func Largest(rows []int64, matrix []float64) {
	if len(rows) == 0 {
		return
	}
	need(matrix, len(rows))
	height := len(matrix) / len(rows)
	for column := largest(rows, matrix, height); column < len(rows); column++ {
		best := math.NaN()
		for row := range height {
			if v := matrix[row*len(rows)+column]; v > best || math.IsNaN(best) {
				best = v
				rows[column] = int64(row)
			}
		}
	}
}
