package estimate

import (
	"fmt"
	"math"
	"slices"

	"github.com/psimesh/psimesh/proto/plan"
)

const (
	// Fewer values than this show no classes.
	minClassified = 10
	// A conclusive split may be expected to put this many pairs in the wrong class.
	tolerableErrors = 0.25
	// 2-means cuts one normal class into halves this many of their own deviations apart.
	oneClassSeparation = 2.65
)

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

// classify links the pairs in the upper class, as the paper does. It reports
// false if there are too few to split.
func classify(e *Estimate, ordered bool) (s split, ok bool) {
	for i, p := range e.Pairs {
		e.Pairs[i].Score = p.Weight
	}
	var values []float64
	for _, p := range known(e, ordered) {
		values = append(values, p.Weight)
	}
	if len(values) < 2 {
		return s, false
	}
	s = twoMeans(values)
	e.Classes = &Classes{Lower: s.lower.mean, Threshold: s.threshold(), Upper: s.upper.mean}
	link(e, func(p Pair) bool { return p.Score > s.threshold() })
	return s, true
}

func byOrderedClasses(e *Estimate, q *inquiry) { judgeClasses(e, q, true) }
func byClasses(e *Estimate, q *inquiry)        { judgeClasses(e, q, q.Directed) }

// judgeClasses keeps the upper class only as far as it stands out: 2-means
// returns two classes whether or not two are there.
func judgeClasses(e *Estimate, q *inquiry, ordered bool) {
	defer func() {
		if e.Verdict == Inconclusive && q.Adapts && q.Taps == plan.TapsPsi {
			e.Reason += "; `taps: state` would settle it"
		}
	}()
	s, ok := classify(e, ordered)
	pairs := known(e, ordered)
	noise := median(pairs, func(p Pair) float64 { return p.StdError })
	bar := critical(q.Level / float64(len(pairs)))
	switch {
	case !slices.ContainsFunc(pairs, func(p Pair) bool { return p.Z > bar }):
		unlink(e)
		e.doubt("no weight stands out from the noise: either no taps are linked, or there are too few samples")
	case !ok || len(pairs) < minClassified:
		unlink(e)
		e.doubt("there are too few pairs to show two classes of weights: tap more agents")
	case !s.twofold(noise):
		unlink(e)
		e.doubt("the weights show no gap: all the taps are linked, or none is, or there are too few samples to part the classes")
	default:
		// A weight that noise alone could give is no link, whatever its class.
		floor := noise * critical(q.Level)
		link(e, func(p Pair) bool { return p.Linked && p.Score-min(s.lower.mean, 0) > floor })
		parted := judgeOverlap(e, s, noise, pairs[0].Samples)
		switch {
		case parted && (q.Autoregressive || q.Adapts || q.Recorded):
			e.conclude(fmt.Sprintf("the weights fall into two classes, around %.3g and %.3g, with a clear gap", s.lower.mean, s.upper.mean))
		case parted:
			e.doubt("these agents send more than their estimate, so a gap among the weights proves no link: " + ranking)
		}
	}
}

const ranking = "the links are a best guess, and the scores a ranking"

// judgeOverlap reports whether the classes are well apart, and otherwise gives the verdict.
func judgeOverlap(e *Estimate, s split, noise float64, samples int) (parted bool) {
	switch {
	case s.errors(noise, 0) > tolerableErrors && max(s.lower.spread, s.upper.spread) > 2*noise, s.stragglers(noise):
		e.doubt("the classes of strong and weak pairs overlap, and more samples will not part them: " + ranking)
	case s.errors(noise, 1) > tolerableErrors:
		e.doubt(fmt.Sprintf("too few samples: noise may have put about %.2g pairs in the wrong class", s.errors(noise, 1)))
		for more := 1.5; more < 1000 && e.SamplesNeeded == 0; more *= 1.25 {
			if s.errors(noise, 1/more) < tolerableErrors/4 {
				e.SamplesNeeded = roughly(more * float64(samples))
			}
		}
	default:
		return true
	}
	return false
}

// roughly rounds up to two significant digits.
func roughly(x float64) int {
	x = min(x, 1e15)
	unit := math.Pow(10, max(0, math.Floor(math.Log10(x))-1))
	return int(math.Ceil(x/unit) * unit)
}
