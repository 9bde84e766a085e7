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

// within returns the variance within the classes.
func (s split) within() (variance float64) {
	for _, c := range []class{s.lower, s.upper} {
		variance += c.spread * c.spread * float64(len(c.values)) / s.size()
	}
	return variance
}

// twofold reports whether the classes lie further apart than the halves of one
// class would, and than noise of the given size could put them.
func (s split) twofold(noise float64) bool {
	return s.gap() > (oneClassSeparation+8/math.Sqrt(s.size()))*max(math.Sqrt(s.within()), noise*0.6)
}

// quantile reads a rising list that is not empty.
func quantile(rising []float64, share float64) float64 {
	return rising[int(math.Round(share*float64(len(rising)-1)))]
}

// median is 0 for no values.
func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	return quantile(slices.Sorted(slices.Values(values)), 0.5)
}
