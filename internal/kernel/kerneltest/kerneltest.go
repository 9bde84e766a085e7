// Package kerneltest helps to test loops that have assembly forms.
package kerneltest

import (
	"math"
	"testing"

	"github.com/psimesh/psimesh/internal/kernel/isa"
)

// EachSet runs a subtest or sub-benchmark for each instruction set that this
// machine has, with *chosen set to it.
func EachSet[T interface{ Run(string, func(T)) bool }](t T, chosen *isa.Set, f func(T)) {
	defer func(old isa.Set) { *chosen = old }(*chosen)
	for set := range isa.Best() + 1 {
		*chosen = set
		t.Run(set.String(), f)
	}
}

// Lengths returns every short length, and long ones around the loops' strides.
func Lengths() []int {
	lengths := []int{95, 96, 97, 127, 128, 129, 160, 161, 200, 255, 256, 257, 511, 512, 1000, 1200, 4099}
	for n := range 71 {
		lengths = append(lengths, n)
	}
	return lengths
}

// SameBits ends the test unless got and want are equal bit for bit. All NaNs count as one.
func SameBits(t *testing.T, got, want []float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d numbers, want %d", len(got), len(want))
	}
	for i, g := range got {
		if w := want[i]; math.Float64bits(g) != math.Float64bits(w) && (!math.IsNaN(g) || !math.IsNaN(w)) {
			t.Fatalf("number %d of %d is %x, want %x", i, len(got), g, w)
		}
	}
}
