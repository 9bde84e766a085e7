package estimate

import (
	"math"
	"slices"
)

// volatility follows how large each tap's steps are over time. If a sender and a
// receiver are loud at once, as in a transient, those rounds outweigh the rest,
// and the samples are worth fewer than their number. As in White's standard
// errors, the product of the squares says by how much.
type volatility struct {
	taps int
	// last holds each tap's first few values in the last round, or is empty after a break.
	last [][]float64
	// open sums the squares of what each tap sent, and then of what it took in, over the values of the open segment.
	open   []float64
	values int
	// totals sums open over the closed segments, and products a sender's times a receiver's.
	totals, products []float64
	segments         int
}

// A segment has at least so many values of each tap, and a round gives it at most as many.
const segmentValues = 64

func newVolatility(taps int) *volatility {
	return &volatility{
		taps: taps, last: make([][]float64, taps),
		open: make([]float64, 2*taps), totals: make([]float64, 2*taps), products: make([]float64, taps*taps),
	}
}

func (v *volatility) forget() {
	for tap := range v.last {
		v.last[tap] = v.last[tap][:0]
	}
}

// add takes a round. Without state taps, w is ψ.
func (v *volatility) add(psi, w [][]float64, heard []bool) {
	most := 0
	for tap, heard := range heard {
		if !heard {
			v.last[tap] = v.last[tap][:0]
			continue
		}
		var sent, taken float64
		for i, before := range v.last[tap] {
			sent += (psi[tap][i] - before) * (psi[tap][i] - before)
			taken += (w[tap][i] - before) * (w[tap][i] - before)
		}
		v.open[tap] += sent
		v.open[v.taps+tap] += taken
		most = max(most, len(v.last[tap]))
		v.last[tap] = append(v.last[tap][:0], w[tap][:min(segmentValues, len(w[tap]))]...)
	}
	v.values += most
	if v.values < segmentValues {
		return
	}
	for from, sent := range v.open[:v.taps] {
		for to, taken := range v.open[v.taps:] {
			v.products[from*v.taps+to] += min(sent*taken, math.MaxFloat64/1e9)
		}
	}
	for i, sum := range v.open {
		v.totals[i] += sum
	}
	clear(v.open)
	v.values = 0
	v.segments++
}

// inflations returns, in the order of Pairs, the factor for each variance, times a common one.
func (v *volatility) inflations(common float64) []float64 {
	inflations := slices.Repeat([]float64{common}, v.taps*(v.taps-1))
	eachPair(v.taps, func(i, from, to int) {
		ratio := v.products[from*v.taps+to] / v.totals[from] / v.totals[v.taps+to] * float64(v.segments)
		if ratio > 1.02 && ratio < math.MaxFloat64 {
			inflations[i] *= ratio
		}
	})
	return inflations
}
