package kernel

import (
	"math"
	"slices"
	"testing"

	"github.com/psimesh/psimesh/internal/kernel/kerneltest"
)

func column(matrix []float64, c, width int) (v []float64) {
	for ; c < len(matrix); c += width {
		v = append(v, matrix[c])
	}
	return v
}

func TestColumnsAreSortedWithNaNLast(t *testing.T) {
	var sorter Sorter
	eachCase(t, func(t *testing.T, s source, width int) {
		rows := 1 + s.IntN(70)
		given, sorted := s.vector(rows*width), s.vector(rows*width)
		CopyOrdered(sorted, given)
		portable := slices.Clone(sorted)
		sorter.Sort(sorted, rows)
		if rows > 1 {
			exchangePortable(portable, width, sorter.pairs)
		}
		kerneltest.SameBits(t, sorted, portable)
		for c := range width {
			want := slices.DeleteFunc(column(given, c, width), math.IsNaN)
			slices.Sort(want)
			want = append(want, slices.Repeat([]float64{math.Inf(1)}, rows-len(want))...)
			sameNumbers(t, column(sorted, c, width), want)
		}
	})
}

func TestLargestIsTheFirstAndPassesOverNaN(t *testing.T) {
	eachCase(t, func(t *testing.T, s source, width int) {
		matrix, rows := s.vector((1+s.IntN(9))*width), make([]int64, width)
		Largest(rows, matrix)
		for c, row := range rows {
			if numbers := slices.DeleteFunc(column(matrix, c, width), math.IsNaN); len(numbers) > 0 {
				sameNumbers(t, []int{int(row)}, []int{slices.Index(column(matrix, c, width), slices.Max(numbers))})
			}
		}
	})
}

func TestDistancesAndDifferencesBits(t *testing.T) {
	eachCase(t, func(t *testing.T, s source, lanes int) {
		size := s.IntN(6) * lanes
		a, b, factors := s.vector(size), s.vector(size), s.vector(lanes)
		s.sameEffect(t, lanes, func(o []float64) { SquaredDistances(o, a, b) }, func(o []float64) {
			clear(o)
			for i := range a {
				o[i%lanes] += float64((a[i] - b[i]) * (a[i] - b[i]))
			}
		})
		s.sameEffect(t, size, func(o []float64) { AddDifferences(o, factors, a, b) }, func(o []float64) {
			for i := range o {
				o[i] += float64(factors[i%lanes] * (a[i] - b[i]))
			}
		})
	})
}

func TestAddLevelsBits(t *testing.T) {
	eachCase(t, func(t *testing.T, s source, n int) {
		from, bits, centre, steps := s.IntN(20), 1+s.IntN(16), s.number(), s.vector(n)
		packed := make([]byte, (from+n*bits+7)/8)
		for i := range packed {
			packed[i] = byte(s.Uint32())
		}
		s.sameEffect(t, n, func(o []float64) { AddLevels(o, steps, packed, uint(from), uint(bits), centre) }, func(o []float64) {
			for i := range o {
				level := 0
				for b := range bits {
					at := from + i*bits + b
					level |= int(packed[at/8]>>(at%8)&1) << b
				}
				o[i] += float64((float64(level) - centre) * steps[i])
			}
		})
	})
}
