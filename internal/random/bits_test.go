package random

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/psimesh/psimesh/internal/kernel/kerneltest"
)

var draws = []struct {
	name      string
	fill      func(Key, []float64)
	reference func(Key, int) []float64
}{
	{"Uniforms", Key.Uniforms, referenceUniforms},
	{"Normals", Key.Normals, referenceNormals},
}

// The vectors are those for philox4x32 with 7 rounds in Random123's kat_vectors.
func TestPhiloxKnownAnswers(t *testing.T) {
	const ones = math.MaxUint32
	for _, c := range []struct {
		counter [4]uint32
		key     [2]uint64
		want    [4]uint32
	}{
		{[4]uint32{}, [2]uint64{}, [4]uint32{0x5f6fb709, 0x0d893f64, 0x4f121f81, 0x4f730a48}},
		{[4]uint32{ones, ones, ones, ones}, [2]uint64{ones, ones}, [4]uint32{0x5207ddc2, 0x45165e59, 0x4d8ee751, 0x8c52f662}},
		{
			[4]uint32{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, [2]uint64{0xa4093822, 0x299f31d0},
			[4]uint32{0x4dfccaba, 0x190a87f0, 0xc47362ba, 0xb6b5242a},
		},
	} {
		var got [4]uint32
		got[0], got[1], got[2], got[3] = Key{hash: c.key[1]<<32 | c.key[0]}.At(int(c.counter[1]), int(c.counter[2]), int(c.counter[3])).block(c.counter[0])
		if got != c.want {
			t.Errorf("counter %x gives %x, want %x", c.counter, got, c.want)
		}
	}
}

func TestDrawsMatchReferenceAndStayInBounds(t *testing.T) {
	kerneltest.EachSet(t, &instructions, func(t *testing.T) {
		for _, draw := range draws {
			for _, n := range append(kerneltest.Lengths(), 300_001) {
				k, offset := NewKey(uint64(n), draw.name).At(n, -n, 7*n), 1+n%9
				got := slices.Repeat([]float64{99}, offset+n+16)
				want := slices.Clone(got)
				draw.fill(k, got[offset:offset+n])
				copy(want[offset:], draw.reference(k, n))
				kerneltest.SameBits(t, got, want)
			}
		}
	})
}

// keyGiving returns a key whose sequence has the two words at position. It runs
// Philox backwards, trying third words until the counter's index is small.
func keyGiving(w0, w1 uint32) (k Key, position int) {
	const inverse0, inverse1 = 0x991A7CDB, 0x6D7CAE67 // of the multipliers, modulo 2³²
	for try := uint32(0); ; try++ {
		x0, x1, x2, x3 := w0, w1, try, uint32(0)
		for round := uint32(7); round > 0; round-- {
			y0, y2 := x3*inverse0, x1*inverse1
			x1 = x0 ^ uint32(uint64(y2)*philoxMul1>>32) ^ (round-1)*philoxStep0
			x3 = x2 ^ uint32(uint64(y0)*philoxMul0>>32) ^ (round-1)*philoxStep1
			x0, x2 = y0, y2
		}
		if x0 < 1<<13 {
			return Key{}.At(int(x1), int(x2), int(x3)), int(x0) * blockWords
		}
	}
}

func TestExtremeWords(t *testing.T) {
	for _, radial := range []uint32{0, 2, 0x7FFFFFFF, 0xB504F2FF, 0xB504F300, 0xFFFFFF00, 0xFFFFFFFF} {
		for _, angular := range []uint32{0, 3, 0x7FFFFFFE, 0x80000001, 0xFFFFFFFF} {
			k, at := keyGiving(radial, angular)
			if words := referenceWords(k, at+2); words[at] != radial || words[at+1] != angular {
				t.Fatalf("the key gives %x, want %x and %x", words[at:], radial, angular)
			}
			x, y := referenceBoxMuller(radial, angular)
			if !(math.Hypot(x, y) < 6.7) {
				t.Errorf("words %x and %x give %v and %v", radial, angular, x, y)
			}
			kerneltest.EachSet(t, &instructions, func(t *testing.T) {
				got := make([]float64, at+2)
				k.Normals(got)
				kerneltest.SameBits(t, got[at:], []float64{x, y})
				k.Uniforms(got)
				kerneltest.SameBits(t, got[at:], []float64{(float64(radial) + 0.5) / (1 << 32), (float64(angular) + 0.5) / (1 << 32)})
			})
		}
	}
}

func TestDrawsDoNotAllocate(t *testing.T) {
	kerneltest.EachSet(t, &instructions, func(t *testing.T) {
		if n := testing.AllocsPerRun(10, func() {
			var out [50]float64
			k := NewKey(1, "loss").At(1, 2, 3)
			k.Uniforms(out[:])
			k.Normals(out[:])
		}); n != 0 {
			t.Errorf("%v allocations", n)
		}
	})
}

func BenchmarkDraws(b *testing.B) {
	for _, draw := range draws {
		for _, n := range []int{1, 6, 200, 1200} {
			b.Run(fmt.Sprint(draw.name, "/", n), func(b *testing.B) {
				kerneltest.EachSet(b, &instructions, func(b *testing.B) {
					k, out := NewKey(1, "data"), make([]float64, n)
					for round := 0; b.Loop(); round++ {
						draw.fill(k.At(3, 0, round), out)
					}
				})
			})
		}
	}
}

func BenchmarkNewKeyAt(b *testing.B) {
	for round := 0; b.Loop(); round++ {
		NewKey(1, "loss").At(3, 4, round)
	}
}
