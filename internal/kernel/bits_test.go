package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/psimesh/psimesh/internal/kernel/kerneltest"
)

// source makes vectors at odd alignments. One number in rarity is taken from special.
type source struct {
	*rand.Rand
	special []float64
	rarity  int
}

func ordinary() source { return source{Rand: rand.New(rand.NewPCG(1, 2))} }

func (s source) number() float64 {
	if s.rarity > 0 && s.IntN(s.rarity) == 0 {
		return s.special[s.IntN(len(s.special))]
	}
	return s.NormFloat64()
}

func (s source) vector(n int) []float64 {
	offset := s.IntN(8)
	v := make([]float64, offset+n)[offset:]
	for i := range v {
		v[i] = s.number()
	}
	return v
}

func (s source) vectors(count, n int) [][]float64 {
	vectors := make([][]float64, count)
	for i := range vectors {
		vectors[i] = s.vector(n)
	}
	return vectors
}

// sameEffect runs both functions on equal outputs of n numbers, and compares
// these and their surroundings.
func (s source) sameEffect(t *testing.T, n int, kernel, reference func(out []float64)) {
	t.Helper()
	const margin = 8
	got := s.vector(n + 2*margin)
	want := slices.Clone(got)
	kernel(got[margin : margin+n])
	reference(want[margin : margin+n])
	kerneltest.SameBits(t, got, want)
}

// eachCase runs check for every instruction set, kind of number and length.
func eachCase(t *testing.T, check func(t *testing.T, s source, n int)) {
	minusZero := math.Copysign(0, -1)
	kerneltest.EachSet(t, &instructions, func(t *testing.T) {
		r := ordinary().Rand
		for _, s := range []source{
			{r, nil, 0},
			{r, []float64{math.NaN(), math.Inf(1), math.Inf(-1), math.MaxFloat64, 5e-324, 0}, 40},
			{r, []float64{5e-324, -3e-310, 1e-160, -2e-155, 1, -0.3}, 1},
			{r, []float64{0, minusZero, minusZero, 1}, 1},
		} {
			for _, n := range kerneltest.Lengths() {
				check(t, s, n)
			}
		}
	})
}

func TestAddScaledBits(t *testing.T) {
	eachCase(t, func(t *testing.T, s source, n int) {
		x, a, y := s.vector(n), s.number(), s.vector(n)
		s.sameEffect(t, n, func(o []float64) { AddScaled(o, x, a, y) }, func(o []float64) { referenceAddScaled(o, x, a, y) })
		s.sameEffect(t, n, func(o []float64) { AddScaled(o, o, a, y) }, func(o []float64) { referenceAddScaled(o, o, a, y) })
		s.sameEffect(t, n, func(o []float64) { AddScaled(o, x, a, o) }, func(o []float64) { referenceAddScaled(o, x, a, o) })
	})
}

func TestMixBits(t *testing.T) {
	eachCase(t, func(t *testing.T, s source, n int) {
		for _, count := range []int{1, 2, 3, 4, 5, 6, 10, 11, 17, 20, 21, 22 + s.IntN(100)} {
			weights, in := s.vector(count), s.vectors(count, n)
			s.sameEffect(t, n, func(o []float64) { Mix(o, weights, in) }, func(o []float64) { referenceMix(o, weights, in) })
		}
	})
}

func TestRegressBits(t *testing.T) {
	eachCase(t, func(t *testing.T, s source, lanes int) {
		for _, dim := range []int{0, 1, 2, 5, 11} {
			w, z, noise, target := s.vector(dim*lanes), s.vector(dim*lanes), s.vector(lanes), s.vector(dim)
			su, sv := s.number(), s.number()
			s.sameEffect(t, dim*lanes,
				func(o []float64) { Regress(o, w, z, noise, target, su, sv) },
				func(o []float64) { referenceRegress(o, w, z, noise, target, su, sv) })
			s.sameEffect(t, dim*lanes,
				func(o []float64) { Regress(o, w, o, noise, target, su, sv) },
				func(o []float64) { referenceRegress(o, w, o, noise, target, su, sv) })
		}
	})
}

func TestAddSquaredDistancesBits(t *testing.T) {
	eachCase(t, func(t *testing.T, s source, lanes int) {
		for _, dim := range []int{0, 1, 2, 5, 11} {
			w, point := s.vector(dim*lanes), s.vector(dim)
			s.sameEffect(t, Groups,
				func(o []float64) { AddSquaredDistances((*[Groups]float64)(o), w, point, lanes) },
				func(o []float64) { referenceAddSquaredDistances((*[Groups]float64)(o), w, point, lanes) })
		}
	})
}

func TestAddProductsBits(t *testing.T) {
	eachCase(t, func(t *testing.T, s source, n int) {
		for range 4 {
			x := s.vectors(s.IntN(14), n)
			for _, y := range [][][]float64{s.vectors(s.IntN(14), n), x, x[:len(x)/2]} {
				s.sameEffect(t, len(x)*len(y),
					func(o []float64) { AddProducts(o, x, y) },
					func(o []float64) { referenceAddProducts(o, x, y) })
			}
		}
	})
}
