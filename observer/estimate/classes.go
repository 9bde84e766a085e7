package estimate

import (
	"fmt"
	"math"
	"slices"
)

const (
	// Fewer values than this show no classes.
	minClassified = 10
	// A conclusive split may be expected to put this many pairs in the wrong class.
	tolerableErrors = 0.25
)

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
		if judgeOverlap(e, s, noise, pairs[0].Samples) {
			e.conclude(fmt.Sprintf("the weights fall into two classes, around %.3g and %.3g, with a clear gap", s.lower.mean, s.upper.mean))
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
