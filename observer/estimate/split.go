package estimate

import (
	"math"
	"slices"
)

// 2-means cuts one normal class into halves this many of their own deviations apart.
const oneClassSeparation = 2.65

// class is one side of a split.
type class struct {
	values       []float64 // rising
	mean, spread float64
}

func newClass(values []float64) class {
	c := class{values: values}
	for _, x := range values {
		c.mean += x / float64(len(values))
	}
	for _, x := range values {
		c.spread += (x - c.mean) * (x - c.mean) / float64(len(values))
	}
	c.spread = math.Sqrt(c.spread)
	return c
}

// split is the exact 2-means partition of some numbers.
type split struct{ lower, upper class }

// twoMeans tries every cut of at least two values.
func twoMeans(values []float64) split {
	values = slices.Sorted(slices.Values(values))
	mean := newClass(values).mean
	cut, best, below := 1, 0.0, 0.0
	for i := 1; i < len(values); i++ {
		below += values[i-1] - mean
		if between := below * below / float64(i*(len(values)-i)); between > best {
			cut, best = i, between
		}
	}
	return split{newClass(values[:cut]), newClass(values[cut:])}
}

func (s split) threshold() float64 { return (s.lower.mean + s.upper.mean) / 2 }
func (s split) gap() float64       { return s.upper.mean - s.lower.mean }
func (s split) size() float64      { return float64(len(s.lower.values) + len(s.upper.values)) }

// emptySpace returns the distance between the classes' nearest values.
func (s split) emptySpace() float64 { return s.upper.values[0] - slices.Max(s.lower.values) }

// twofold reports whether the classes lie further apart than the halves of one
// class would, and than noise of the given size could put them.
func (s split) twofold(noise float64) bool {
	within := 0.0
	for _, c := range []class{s.lower, s.upper} {
		within += c.spread * c.spread * float64(len(c.values)) / s.size()
	}
	return s.gap() > (oneClassSeparation+8/math.Sqrt(s.size()))*max(math.Sqrt(within), noise*0.6)
}

// errors returns how many values may be expected on the wrong side, if noise of
// the given size had the given share of its variance.
func (s split) errors(noise, share float64) (expected float64) {
	for _, c := range []class{s.lower, s.upper} {
		variance := max(c.spread*c.spread-noise*noise, 0) + share*noise*noise
		expected += float64(len(c.values)) * tail(s.gap()/2/math.Sqrt(variance)) / 2
	}
	return expected
}

// dips reports whether values are no denser at the threshold than in the middle
// of either class. One class with a long tail has no such dip.
func (s split) dips() bool {
	near := func(centre float64) (count int) {
		for _, x := range slices.Concat(s.lower.values, s.upper.values) {
			if math.Abs(x-centre) < s.gap()/5 {
				count++
			}
		}
		return count
	}
	return near(s.threshold()) <= min(near(s.lower.mean), near(s.upper.mean))
}

// stragglers reports whether the lower class holds values far from its bulk, as
// weak or negative links would be.
func (s split) stragglers(noise float64) bool {
	values := s.lower.values
	const quartilesPerDeviation = 1.349
	spread := max(noise, (quantile(values, 0.75)-quantile(values, 0.25))/quartilesPerDeviation)
	middle, reach := quantile(values, 0.5), max(s.gap()/4, spread*critical(0.001/s.size()))
	return values[0] < middle-reach || values[len(values)-1] > middle+reach
}

// quantile reads a rising list that is not empty.
func quantile(rising []float64, share float64) float64 {
	return rising[int(math.Round(share*float64(len(rising)-1)))]
}
