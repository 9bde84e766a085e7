package estimate

import (
	"math"
	"slices"

	"github.com/psimesh/psimesh/observer/internal/moments"
)

// bursts follows how the squared steps of recorded series go together. Two
// outliers that happen to meet, or noise that grows in both series, make a
// correlation far less certain than its samples suggest. As in White's standard
// errors, the product of the squares says by how much.
type bursts struct {
	Stream *moments.Stream
	Sums   *moments.Sums
	// Last is each tap's previous value, or NaN. Totals sums each tap's squared steps.
	Last, Totals []float64
	Values       int // of one tap, so far

	steps, origins []float64
}

func newBursts(l layout) *bursts {
	shape := moments.Shape{Channels: l.Channels, Lags: l.Lags - 1, Groups: 1, Lanes: l.Groups * l.Lanes}
	return &bursts{
		Stream: moments.NewStream(shape), Sums: moments.NewSums(shape),
		Last: slices.Repeat([]float64{math.NaN()}, shape.Channels*shape.Lanes), Totals: make([]float64, shape.Channels),
	}
}

// forget keeps the leap over a gap from counting as a step.
func (b *bursts) forget() {
	for i := range b.Last {
		b.Last[i] = math.NaN()
	}
}

func (b *bursts) add(psi [][]float64, heard []bool) {
	lanes := b.Stream.Lanes
	if b.steps == nil {
		b.steps, b.origins = make([]float64, len(b.Last)), make([]float64, len(b.Totals))
	}
	for tap, heard := range heard {
		for at := tap * lanes; at < (tap+1)*lanes; at++ {
			value := math.NaN()
			if heard {
				value = psi[tap][at-tap*lanes]
			}
			step := value - b.Last[at]
			if math.IsNaN(step) {
				step = 0
			}
			b.Last[at], b.steps[at] = value, step*step
			b.Totals[tap] += step * step
		}
	}
	b.Values += lanes
	b.Stream.Put(0, b.steps, b.origins)
	b.Stream.Advance(0)
}

// burstMoments are what bursts has gathered so far.
type burstMoments struct {
	*bursts
	cov *moments.Covariance
}

func (b *bursts) moments() burstMoments {
	sums := b.Sums.Clone()
	b.Stream.Clone().Drain(sums)
	return burstMoments{b, moments.Pool(sums)}
}

// widen allows for bursts in the error of the weight that one member gives another, at a lag.
func (v *view) widen(p Pair, from, to, lag int) Pair {
	from, to = v.members[from], v.members[to]
	b, c, n := v.bursts, v.Channels, float64(v.bursts.Values)
	together := func(lag int) float64 {
		// Normal steps of covariance s have squares of covariance 2s², which is no burst.
		past := lag*c + from
		s := v.cov.At(to, past) - v.cov.At(to, past+c) - v.cov.At(to+c, past) + v.cov.At(to+c, past+c)
		return max(0, (b.cov.At(to, past)-2*s*s)/(b.Totals[to]/n)/(b.Totals[from]/n))
	}
	// An outlier makes two steps, which meet another's in only half their energy.
	// So what is peculiar to this lag counts twice, and what a distant one shares, once.
	excess := together(lag)
	excess += max(0, excess-together((lag+3)%v.Lags))
	// Noise alone gives the excess a deviation of about 5/√n.
	if excess -= 10 / math.Sqrt(n); excess > 0 && excess < math.MaxFloat64 {
		p.StdError, p.Z = p.StdError*math.Sqrt(1+excess), p.Z/math.Sqrt(1+excess)
	}
	return p
}
