//go:build !purego

package kernel

import "github.com/psimesh/psimesh/internal/kernel/isa"

// inEights returns how many of n lanes the assembly takes.
func inEights(n int) int {
	if instructions == isa.Portable {
		return 0
	}
	return n &^ 7
}

func below(s LaneSet, v []float64, limit float64) int {
	n := inEights(len(v))
	if n > 0 {
		belowAVX2(&s[0], &v[0], n, limit)
	}
	return n
}

func atMost(s LaneSet, v []int32, limit int32) int {
	n := inEights(len(v))
	if n > 0 {
		atMostAVX2(&s[0], &v[0], n, limit)
	}
	return n
}

func fill(s LaneSet, v []int32, value int32) int {
	n := inEights(len(v))
	if n > 0 {
		fillAVX2(&s[0], &v[0], n, value)
	}
	return n
}

func copyLanes(s LaneSet, to, from []float64, rows, lanes int) int {
	n := inEights(lanes)
	switch {
	case n == 0 || rows == 0:
		return 0
	case instructions == isa.AVX2:
		copyLanesAVX2(&s[0], &to[0], &from[0], n, rows, lanes)
	default:
		copyLanesAVX512(&s[0], &to[0], &from[0], n, rows, lanes)
	}
	return n
}

func addDelays(delays []int32, u []float64, low, span float64, limit int32) (done, raised, sum int) {
	n := inEights(len(delays))
	if n > 0 {
		raised, sum = addDelaysAVX2(&delays[0], &u[0], n, low, span, limit)
	}
	return n, raised, sum
}

func setDue(due, delays []int32, now, limit int32) int {
	n := inEights(len(due))
	if n > 0 {
		setDueAVX2(&due[0], &delays[0], n, now, limit)
	}
	return n
}

func arrive(newer LaneSet, due, held []int32, sent, now int32) (done, arrived int, next int32) {
	n := inEights(len(due))
	if n == 0 {
		return 0, 0, Never
	}
	arrived, next = arriveAVX2(&newer[0], &due[0], &held[0], n, sent, now)
	return n, arrived, next
}

func ages(unchanged LaneSet, held, before []int32, now int32) (done, positive, sum int, largest int32) {
	n := inEights(len(held))
	if n > 0 {
		positive, sum, largest = agesAVX2(&unchanged[0], &held[0], &before[0], n, now)
	}
	return n, positive, sum, largest
}

func largest(rows []int64, matrix []float64, height int) int {
	n := inEights(len(rows))
	if n > 0 {
		largestAVX2(&rows[0], &matrix[0], n, height, len(rows))
	}
	return n
}

// addLevels reads four levels from one word, and no word that passes the end of packed.
func addLevels(out, steps []float64, packed []byte, from, bits uint, centre float64) int {
	packed, from = packed[from/8:], from%8
	second := (from + 4*bits) / 8 // the byte of the fifth level
	n := inEights(len(out))
	for n > 0 && (n/8-1)*int(bits)+int(second)+8 > len(packed) {
		n -= 8
	}
	if n == 0 || from+4*bits > 64 || (from+4*bits)%8+4*bits > 64 {
		return 0
	}
	var shifts [8]uint
	for i := range uint(4) {
		shifts[i] = from + i*bits
		shifts[4+i] = (from+4*bits)%8 + i*bits
	}
	addLevelsAVX2(&out[0], &steps[0], &packed[0], n, &shifts, bits, second, centre)
	return n
}

// The assembly needs an n that is a positive multiple of 8.

//go:noescape
func belowAVX2(s *uint64, v *float64, n int, limit float64)

//go:noescape
func atMostAVX2(s *uint64, v *int32, n int, limit int32)

//go:noescape
func fillAVX2(s *uint64, v *int32, n int, value int32)

//go:noescape
func copyLanesAVX2(s *uint64, to, from *float64, n, rows, lanes int)

//go:noescape
func copyLanesAVX512(s *uint64, to, from *float64, n, rows, lanes int)

//go:noescape
func addDelaysAVX2(delays *int32, u *float64, n int, low, span float64, limit int32) (raised, sum int)

//go:noescape
func setDueAVX2(due, delays *int32, n int, now, limit int32)

//go:noescape
func arriveAVX2(newer *uint64, due, held *int32, n int, sent, now int32) (arrived int, next int32)

//go:noescape
func agesAVX2(unchanged *uint64, held, before *int32, n int, now int32) (positive, sum int, largest int32)

//go:noescape
func largestAVX2(rows *int64, matrix *float64, n, height, width int)

//go:noescape
func addLevelsAVX2(out, steps *float64, packed *byte, n int, shifts *[8]uint, bits, second uint, centre float64)
