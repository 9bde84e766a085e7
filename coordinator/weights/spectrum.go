package weights

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/internal/linalg"
)

const (
	maxDenseSpectrum = 200
	// spectrumWork is the number of multiplications to spend on the spectrum of a large matrix.
	spectrumWork = 2.5e8
)

// lessProjection returns the operator a − P_U.
func (v view) lessProjection(a *linalg.Sparse) linalg.Operator {
	return func(out, x []float64) {
		a.Apply(out, x)
		for _, b := range v.basis {
			linalg.AddScaled(out, -linalg.Dot(b, x), b)
		}
		for _, i := range v.own {
			out[i] -= x[i]
		}
	}
}

func (v view) measureSpectrum(p *Properties) {
	n := v.a.Size()
	if n <= maxDenseSpectrum {
		v.measureDenseSpectrum(p)
		return
	}
	products := min(max(int(spectrumWork)/(len(v.a.Values)+n*(4+2*len(v.basis))), 100), 3000)
	forward, back := v.lessProjection(v.a), v.lessProjection(v.transpose)
	if p.Symmetric {
		low, high, settled := linalg.Extremes(forward, n, products)
		p.Lowest = low
		p.Contraction = max(-low, high)
		p.Radius = p.Contraction
		p.Estimated = !settled
		return
	}
	between := make([]float64, n)
	_, high, _ := linalg.Extremes(func(out, x []float64) {
		forward(between, x)
		back(out, between)
	}, n, products/4)
	twiceLowest, _, _ := linalg.Extremes(func(out, x []float64) {
		forward(out, x)
		back(between, x)
		linalg.AddScaled(out, 1, between)
	}, n, 30)
	p.Lowest = twiceLowest / 2
	p.Contraction = math.Sqrt(high)
	p.Radius = min(p.Contraction, linalg.Radius(forward, n, products))
	p.Estimated = true
}

func (v view) denseLessProjection() *mat.Dense {
	rest := v.a.Dense()
	if v.basis != nil {
		u := linalg.FromColumns(v.basis)
		rest.Sub(rest, linalg.Product(u, u.T()))
	}
	for _, i := range v.own {
		rest.Set(i, i, rest.At(i, i)-1)
	}
	return rest
}

func (v view) measureDenseSpectrum(p *Properties) {
	n := v.a.Size()
	rest := v.denseLessProjection()
	if p.Symmetric {
		values := linalg.Eigenvalues(rest)
		p.Lowest = values[0]
		p.Contraction = max(-values[0], values[n-1])
		p.Radius = p.Contraction
		return
	}
	var sum mat.Dense
	sum.Add(rest, rest.T())
	p.Lowest = linalg.Eigenvalues(&sum)[0] / 2
	p.Contraction = math.Sqrt(linalg.Eigenvalues(linalg.Product(rest.T(), rest))[n-1])
	p.Radius = min(p.Contraction, linalg.DenseRadius(rest))
}
