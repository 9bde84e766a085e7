package kernel

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/internal/kernel/kerneltest"
)

func dense(rows [][]float64) *mat.Dense {
	return mat.NewDense(len(rows), len(rows[0]), slices.Concat(rows...))
}

func TestKernelsAgreeWithGonum(t *testing.T) {
	const dim, lanes = 13, 613
	kerneltest.EachSet(t, &instructions, func(t *testing.T) {
		s := ordinary()
		near := func(name string, got, want []float64) {
			if !floats.EqualApprox(got, want, 1e-12) {
				t.Errorf("%s is %g from gonum's answer", name, floats.Distance(got, want, math.Inf(1)))
			}
		}
		wRows, zRows, point, noise := s.vectors(dim, lanes), s.vectors(dim, lanes), s.vector(dim), s.vector(lanes)
		w, z := dense(wRows), dense(zRows)

		got := make([]float64, lanes)
		AddScaled(got, wRows[0], -0.3, noise)
		near("AddScaled", got, floats.AddScaledTo(make([]float64, lanes), wRows[0], -0.3, noise))

		var mixed mat.VecDense
		mixed.MulVec(w.T(), mat.NewVecDense(dim, point))
		Mix(got, point, wRows)
		near("Mix", got, mixed.RawVector().Data)

		var products mat.Dense
		products.Mul(w, z.T())
		got = s.vector(dim * dim)
		floats.Add(products.RawMatrix().Data, got)
		AddProducts(got, wRows, zRows)
		near("AddProducts", got, products.RawMatrix().Data)

		// The gradient of ½(d − uᵀw)², where d = uᵀ·point + sv·noise.
		const su, sv = 1.3, 0.4
		gradients, distances := mat.NewDense(dim, lanes, nil), make([]float64, Groups)
		for lane := range lanes {
			u, estimate := mat.Col(nil, lane, z), mat.Col(nil, lane, w)
			floats.Scale(su, u)
			floats.Scale(floats.Dot(u, estimate)-floats.Dot(u, point)-sv*noise[lane], u)
			gradients.SetCol(lane, u)
			distance := floats.Distance(estimate, point, 2)
			distances[lane%Groups] += distance * distance
		}
		got = make([]float64, dim*lanes)
		Regress(got, w.RawMatrix().Data, z.RawMatrix().Data, noise, point, su, sv)
		near("Regress", got, gradients.RawMatrix().Data)

		var sums [Groups]float64
		AddSquaredDistances(&sums, w.RawMatrix().Data, point, lanes)
		near("AddSquaredDistances", sums[:], distances)
	})
}

// (1+ε)² is 1+2ε once rounded. A fused multiply-add would keep the ε² as well.
func TestProductsAreRoundedBeforeTheyAreAdded(t *testing.T) {
	const a, rounded, n = 1 + 0x1p-30, 1 + 0x1p-29, 77
	all := func(v float64, n int) []float64 { return slices.Repeat([]float64{v}, n) }
	kerneltest.EachSet(t, &instructions, func(t *testing.T) {
		got := make([]float64, n)
		AddScaled(got, all(-rounded, n), a, all(a, n))
		kerneltest.SameBits(t, got, all(0, n))

		Mix(got, []float64{-1, a}, [][]float64{all(rounded, n), all(a, n)})
		kerneltest.SameBits(t, got, all(0, n))

		got = []float64{0}
		AddProducts(got, [][]float64{append(all(-1, Groups), all(a, Groups)...)}, [][]float64{append(all(rounded, Groups), all(a, Groups)...)})
		kerneltest.SameBits(t, got, all(0, 1))
	})
}

func TestShortSlicesPanic(t *testing.T) {
	v, short := make([]float64, 12), make([]float64, 11, 12)
	three, four := v[:3], v[:4]
	var sums [Groups]float64
	for name, call := range map[string]func(){
		"AddScaled x":                  func() { AddScaled(v, short, 1, v) },
		"AddScaled y":                  func() { AddScaled(v, v, 1, short) },
		"Mix input":                    func() { Mix(v, three, [][]float64{v, v, short}) },
		"Mix too few inputs":           func() { Mix(v, three, [][]float64{v, v, v}[:2]) },
		"Mix no weights":               func() { Mix(v, nil, [][]float64{v}) },
		"Regress out":                  func() { Regress(short, v, v, four, three, 1, 1) },
		"Regress w":                    func() { Regress(v, short, v, four, three, 1, 1) },
		"Regress z":                    func() { Regress(v, v, short, four, three, 1, 1) },
		"AddSquaredDistances w":        func() { AddSquaredDistances(&sums, short, three, 4) },
		"AddSquaredDistances negative": func() { AddSquaredDistances(&sums, v, three, -4) },
		"AddSquaredDistances overflow": func() { AddSquaredDistances(&sums, v, four, math.MaxInt/2+1) },
		"AddSquaredDistances nil":      func() { AddSquaredDistances(nil, v, three, 4) },
		"AddProducts out":              func() { AddProducts(three, [][]float64{v, v}, [][]float64{v, v}) },
		"AddProducts x":                func() { AddProducts(four, [][]float64{v, short}, [][]float64{v, v}) },
		"AddProducts y":                func() { AddProducts(four, [][]float64{v, v}, [][]float64{v, short}) },
	} {
		kerneltest.EachSet(t, &instructions, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Errorf("%s did not panic", name)
				}
			}()
			call()
		})
	}
}

func TestKernelsDoNotAllocate(t *testing.T) {
	kerneltest.EachSet(t, &instructions, func(t *testing.T) {
		if n := testing.AllocsPerRun(10, func() {
			var out, v [600]float64
			var sums [Groups]float64
			in := [][]float64{v[:], v[:], v[:], v[:], v[:], v[:], v[:], v[:], v[:], v[:], v[:], v[:]}
			AddScaled(out[:], v[:], 2, v[:])
			Mix(out[:], v[:len(in)], in)
			Regress(out[:], v[:], v[:], v[:20], v[:5], 1, 1)
			AddSquaredDistances(&sums, v[:], v[:5], 20)
			AddProducts(out[:], in, in)
		}); n != 0 {
			t.Errorf("%v allocations", n)
		}
	})
}
