package kernel

import "math/bits"

// Assembly checks no bounds, so these checks run first.

const tooShort = "kernel: a slice is too short"

func need[T any](v []T, n int) {
	if len(v) < n {
		panic(tooShort)
	}
}

func needEach(vectors [][]float64, n int) {
	for _, v := range vectors {
		need(v, n)
	}
}

// needRows is safe from overflow, and refuses a negative width.
func needRows(have, rows, width int) {
	if high, low := bits.Mul(uint(rows), uint(width)); high != 0 || low > uint(have) {
		panic(tooShort)
	}
}
