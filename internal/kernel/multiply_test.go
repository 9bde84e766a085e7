package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/psimesh/psimesh/internal/kernel/kerneltest"
)

func TestMultiplyIsOneFusedChainForEachEntry(t *testing.T) {
	kerneltest.EachSet(t, &instructions, func(t *testing.T) {
		r := rand.New(rand.NewPCG(1, 2))
		draw := func(n int) []float64 {
			v := make([]float64, n)
			for i := range v {
				v[i] = r.NormFloat64()
			}
			return v
		}
		for range 150 {
			rows, depth, width := 1+r.IntN(11), 1+r.IntN(70), 1+r.IntN(140)
			a := ByRows(draw(rows*depth), rows, depth)
			if r.IntN(2) == 0 {
				a = ByRows(a.V, depth, rows).Transposed()
			}
			b, got, add := draw(depth*width), draw(rows*width+8), r.IntN(2) == 0
			want := slices.Clone(got)
			for at := range rows * width {
				if !add {
					want[at] = 0
				}
				for k := range depth {
					want[at] = math.FMA(a.V[at/width*a.Down+k*a.Across], b[k*width+at%width], want[at])
				}
			}
			Multiply(got, a, b, width, add)
			kerneltest.SameBits(t, got, want)
		}
	})
}

func BenchmarkMultiply(b *testing.B) {
	const rows, depth, width = 32, 784, 128
	x, w, out := make([]float64, rows*depth), make([]float64, depth*width), make([]float64, rows*width)
	kerneltest.EachSet(b, &instructions, func(b *testing.B) {
		for b.Loop() {
			Multiply(out, ByRows(x, rows, depth), w, width, false)
			Multiply(w, ByRows(x, rows, depth).Transposed(), out, width, false)
		}
		b.ReportMetric(4*rows*depth*width*float64(b.N)/float64(b.Elapsed()), "GFLOP/s")
	})
}
