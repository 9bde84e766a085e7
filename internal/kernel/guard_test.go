//go:build unix

package kernel

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/psimesh/psimesh/internal/kernel/kerneltest"
)

// The inputs end where an unreadable page starts, so reading past them would crash.
func TestKernelsReadNothingPastTheirInputs(t *testing.T) {
	size := os.Getpagesize()
	pages, err := unix.Mmap(-1, 0, 2*size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(pages) })
	if err := unix.Mprotect(pages[size:], unix.PROT_NONE); err != nil {
		t.Fatal(err)
	}
	last := func(n int) []float64 { return Floats(pages[size-8*n : size]) }
	kerneltest.EachSet(t, &instructions, func(*testing.T) {
		out := make([]float64, size)
		for n := 1; n < 140; n++ {
			in := [][]float64{last(n), last(n), last(n)}
			AddScaled(out[:n], last(n), 1, last(n))
			Mix(out[:n], last(3), in)
			Regress(out, last(3*n), last(3*n), last(n), last(3), 1, 1)
			AddSquaredDistances((*[Groups]float64)(out), last(3*n), last(3), n)
			AddProducts(out, in, in[:2])
			CopyOrdered(out[:n], last(n))
			new(Sorter).Sort(last(3*n), 3)
			Largest(make([]int64, n), last(3*n))
			SquaredDistances(out[:n], last(3*n), last(3*n))
			AddDifferences(out[:3*n], last(n), last(3*n), last(3*n))
			AddLevels(out[:n], last(n), pages[size-(5*n+7)/8:size], 0, 5, 1)
			lanes := NewLaneSet(n)
			lanes.Below(last(n), 1)
			lanes[0] &^= 1
			lanes.Copy(out[:3*n], last(3*n), n)
		}
	})
}
