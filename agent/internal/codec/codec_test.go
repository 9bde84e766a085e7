package codec_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/psimesh/psimesh/agent/internal/codec"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/kernel"
)

type lanes int

func (l lanes) Mat(_ string, dim int) learn.Mat { return learn.NewMat(dim, int(l)) }

// link is both ends of a codec for one vector.
type link struct {
	codec.Encoder
	codec.Decoder
	step learn.Step
}

func newLink(c codec.Codec, dim, trials int) *link {
	return &link{c.Encoder([]int{dim}, lanes(trials)), c.Decoder([]int{dim}, lanes(trials)), learn.Step{Lanes: trials}}
}

// pass returns what the receiver makes of v, which the sender must agree with.
func (l *link) pass(t interface{ Fatalf(string, ...any) }, v learn.Mat) (decoded learn.Mat, bytes int) {
	l.step.Round++
	v.V = slices.Clone(v.V)
	l.step.Reset()
	payload := l.Encode(&l.step, v, nil)
	decoded, err := l.Decode(payload)
	if err != nil || !slices.Equal(kernel.Bytes(decoded.V), kernel.Bytes(v.V)) {
		t.Fatalf("the ends disagree: %v and %v (%v)", v.V, decoded.V, err)
	}
	return decoded, len(payload)
}

func normals(seed uint64, dim, trials int, scale float64) learn.Mat {
	r, m := rand.New(rand.NewPCG(seed, 1)), learn.NewMat(dim, trials)
	for i := range m.V {
		m.V[i] = scale * float64(1+i%trials) * r.NormFloat64()
	}
	return m
}

func drawMat(t *rapid.T) learn.Mat {
	return normals(rapid.Uint64().Draw(t, "seed"), rapid.IntRange(1, 70).Draw(t, "dim"),
		rapid.SampledFrom([]int{1, 2, 7, 8, 300}).Draw(t, "trials"), math.Pow10(rapid.IntRange(-200, 200).Draw(t, "exponent")))
}

func magnitudes(m learn.Mat, lane int) (sorted []float64) {
	for d := range m.Dim {
		sorted = append(sorted, math.Abs(m.Row(d)[lane]))
	}
	slices.Sort(sorted)
	return sorted
}

func TestQuantiseIsWithinHalfACell(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v, bits := drawMat(t), rapid.IntRange(1, 16).Draw(t, "bits")
		got, size := newLink(&codec.Quantise{Bits: bits}, v.Dim, v.Lanes).pass(t, v)
		if want := 2*v.Lanes + (len(v.V)*bits+7)/8; size != want {
			t.Fatalf("%d bytes, want %d", size, want)
		}
		got.AddScaled(got, -1, v)
		for lane := range v.Lanes {
			halfCell := math.Ldexp(slices.Max(magnitudes(v, lane)), -bits) * 33 / 32
			if worst := slices.Max(magnitudes(got, lane)); !(worst <= halfCell) {
				t.Fatalf("trial %d is off by %g, more than %g", lane, worst, halfCell)
			}
		}
	})
}

func TestTopKSendsTheLargest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := drawMat(t)
		k := rapid.IntRange(1, v.Dim).Draw(t, "k")
		got, size := newLink(&codec.TopK{Share: float64(k) / float64(v.Dim)}, v.Dim, v.Lanes).pass(t, v)
		if most := 5 * k * v.Lanes; size > most {
			t.Fatalf("%d bytes, want at most %d", size, most)
		}
		for lane := range v.Lanes {
			threshold, sent := magnitudes(v, lane)[v.Dim-k], 0
			for d := range v.Dim {
				if x, want := got.Row(d)[lane], v.Row(d)[lane]; x != 0 {
					if sent++; math.Abs(x/want-1) > 1e-6 || math.Abs(want) < threshold*(1-1e-6) {
						t.Fatalf("sent %g for %g, where the largest start at %g", x, want, threshold)
					}
				}
			}
			if sent != k {
				t.Fatalf("sent %d coordinates, want %d", sent, k)
			}
		}
	})
}

func TestOneTrialsOddValueShowsAndThenPasses(t *testing.T) {
	for _, kind := range codec.Kinds {
		for _, odd := range []float64{math.NaN(), math.Inf(1), math.Inf(-1), math.MaxFloat64, 5e-324, 0} {
			l, v := newLink(kind.New(), 10, 2), normals(1, 10, 2, 1)
			strange := learn.NewMat(10, 2)
			strange.Row(4)[1] = odd
			got, _ := l.pass(t, strange)
			if x := got.Row(4)[1]; math.IsNaN(odd-odd) && !math.IsNaN(x-x) {
				t.Errorf("%s hides %v as %v", kind.Name, odd, x)
			}
			if slices.Max(magnitudes(got, 0)) != 0 {
				t.Errorf("%s lets %v spill into another trial", kind.Name, odd)
			}
			for range 300 {
				got, _ = l.pass(t, v)
			}
			if !slices.EqualFunc(got.V, v.V, func(a, b float64) bool { return math.Abs(a-b) < 1e-12 }) {
				t.Errorf("%s does not recover from %v: %v", kind.Name, odd, got.V)
			}
		}
	}
}

func TestMalformedPayloadsAreRefused(t *testing.T) {
	for _, kind := range codec.Kinds {
		l := newLink(kind.New(), 10, 2)
		_, size := l.pass(t, normals(1, 10, 2, 1))
		for _, wrong := range []int{0, size - 1, size + 1} {
			if _, err := l.Decode(make([]byte, wrong)); err == nil {
				t.Errorf("%s took %d bytes for %d", kind.Name, wrong, size)
			}
		}
	}
	if _, err := newLink(&codec.TopK{Share: 0.1}, 10, 1).Decode([]byte{0x0F, 0, 0, 0, 0}); err == nil {
		t.Error("top-k took coordinate 15 of 10")
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte{0xFF, 0xFF, 1, 2, 3}, uint8(9), uint8(1), uint8(3))
	f.Fuzz(func(t *testing.T, data []byte, dim, trials, level uint8) {
		for _, c := range []codec.Codec{&codec.Quantise{Bits: 1 + int(level%16)}, &codec.TopK{Share: (1 + float64(level)) / 256}} {
			v := learn.NewMat(1+int(dim), 1+int(trials%4))
			l := newLink(c, v.Dim, v.Lanes)
			copy(kernel.Bytes(v.V), data)
			_, size := l.pass(t, v)
			payload := make([]byte, size)
			copy(payload, data)
			if got, err := l.Decode(payload); err == nil && len(got.V) != len(v.V) {
				t.Fatalf("decoded %d numbers, want %d", len(got.V), len(v.V))
			}
		}
	})
}

func BenchmarkCodecs(b *testing.B) {
	for _, kind := range codec.Kinds {
		l, v, work := newLink(kind.New(), 100, 50), []learn.Mat{normals(1, 100, 50, 1), normals(2, 100, 50, 1)}, learn.NewMat(100, 50)
		var payload []byte
		b.Run(kind.Name+"/encode", func(b *testing.B) {
			b.SetBytes(int64(8 * len(work.V)))
			for i := 0; b.Loop(); i++ {
				work.Copy(v[i%2])
				l.step.Reset()
				payload = l.Encode(&l.step, work, payload[:0])
			}
		})
		b.Run(kind.Name+"/decode", func(b *testing.B) {
			b.SetBytes(int64(8 * len(work.V)))
			for b.Loop() {
				if _, err := l.Decode(payload); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
