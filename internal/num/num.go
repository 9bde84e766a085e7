// Package num holds the few operations on numbers that the standard library lacks.
package num

import "math"

// Finite reports whether x is neither NaN nor infinite.
func Finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// Bit is 1 for true and 0 for false. For integers it compiles to no branch, which
// matters where the outcome is random.
func Bit[T int | int32 | uint64 | float64](b bool) T {
	if b {
		return 1
	}
	return 0
}

// UpTo returns 0, 1, …, n − 1.
func UpTo(n int) []int {
	indices := make([]int, n)
	for i := range indices {
		indices[i] = i
	}
	return indices
}

// Sum adds up some whole numbers.
func Sum(values []int) (sum int) {
	for _, value := range values {
		sum += value
	}
	return sum
}
