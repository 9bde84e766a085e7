package estimate

import (
	"fmt"
	"math"
	"slices"
)

// byTest links the pairs whose weights differ from zero, with Bonferroni's
// bound on the chance of any false link.
func byTest(e *Estimate, q *inquiry) { judgePower(e, q, test(e, q, alike)) }

func byTestIfSymmetric(e *Estimate, q *inquiry) {
	judgePower(e, q, test(e, q, larger))
	if q.Directed || !symmetricModel(q) {
		e.SamplesNeeded = 0
		e.doubt("the series do not fit symmetric weights with white inputs of one variance, so this estimator is biased: use auto")
	}
}

// larger joins two orders that hold one and the same estimate.
func larger(a, b Pair) float64 { return max(a.Z, b.Z) }

// apart joins two orders that were estimated independently.
func apart(a, b Pair) float64 { return either(a.Z, b.Z) }

// alike is like apart, but stakes nine tenths of the level on their weights being
// equal, as most rules make them. Then their weighted mean is the sharpest test.
func alike(a, b Pair) float64 {
	if a.Block != nil || a.Samples == 0 || b.Samples == 0 {
		return apart(a, b)
	}
	mean := (math.Copysign(a.Z, a.Weight)/a.StdError + math.Copysign(b.Z, b.Weight)/b.StdError) / math.Hypot(1/a.StdError, 1/b.StdError)
	return max(oneOf(math.Abs(mean), 1/0.9), oneOf(apart(a, b), 1/0.1))
}

// test links the pairs whose deviates pass a bar, which it returns.
func test(e *Estimate, q *inquiry, join func(a, b Pair) float64) (bar float64) {
	for i, p := range e.Pairs {
		e.Pairs[i].Score = p.Z
		if !q.Directed {
			e.Pairs[i].Score = join(p, e.Pairs[PairIndex(len(q.Names), p.To, p.From)])
		}
	}
	pairs := known(e, q.Directed)
	bar = critical(q.Level / float64(max(1, len(pairs))))
	link(e, func(p Pair) bool { return p.Score > bar })
	e.Resolution = bar * median(pairs, func(p Pair) float64 { return p.StdError })
	return bar
}

const (
	// Links are seldom missed once the median one is this many times the bar.
	comfortable = 1.5
	// An unlinked pair is suspect if its chance is below this.
	suspectChance = 0.01
)

// judgePower asks whether a test that linked the pairs above bar has missed many.
func judgePower(e *Estimate, q *inquiry, bar float64) {
	pairs := known(e, q.Directed)
	linked := slices.DeleteFunc(slices.Clone(pairs), func(p Pair) bool { return !p.Linked })
	var quiet []float64
	for _, p := range pairs {
		if !p.Linked {
			quiet = append(quiet, p.Score)
		}
	}
	excess := excessSuspects(quiet)
	strength := median(linked, func(p Pair) float64 { return p.Score }) / bar
	samples := float64(pairs[0].Samples)
	switch {
	case excess > 0.2*float64(len(linked)):
		e.doubt(fmt.Sprintf("too few samples: about %.0f more pairs seem linked than the test can confirm", excess))
		e.SamplesNeeded = samplesToRaise(samples, comfortable*bar/critical(suspectChance))
	case len(linked) == 0:
		e.doubt(fmt.Sprintf("no link among the taps: either there is none, or its weight is below about %.2g", e.Resolution))
	case strength < comfortable:
		e.doubt("too few samples: the links found barely pass the test, so others may have failed it")
		e.SamplesNeeded = samplesToRaise(samples, 1.5*comfortable/strength)
	default:
		e.conclude(fmt.Sprintf("the chance of any false link is %g; a weight below about %.2g could be missed", q.Level, e.Resolution))
	}
}

// samplesToRaise returns the samples that would make every deviate so many times larger.
func samplesToRaise(samples, times float64) int { return roughly(samples * times * times) }

// excessSuspects returns how many more deviates are suspect than noise would make so, or 0 if chance explains them.
func excessSuspects(deviates []float64) float64 {
	byChance := suspectChance * float64(len(deviates))
	excess := -byChance
	for _, z := range deviates {
		if tail(z) < suspectChance {
			excess++
		}
	}
	if excess < 2+4*math.Sqrt(byChance) {
		return 0
	}
	return excess
}

// byClassesAndTest settles the paper's model from two estimates. The classes of
// the biased one need fewer samples. The test of lag-difference needs no gap, and
// exposes a lower class that holds links, or an upper class that holds none.
func byClassesAndTest(e *Estimate, q *inquiry) {
	byClasses(e, q)
	if !symmetricModel(q) {
		return
	}
	unbiased := q.fit(lagDifference)
	judgePower(&unbiased, q, test(&unbiased, q, larger))
	contradicted := false
	for i, p := range unbiased.Pairs {
		if c := e.Pairs[i]; p.Linked != c.Linked {
			contradicted = contradicted || p.Linked || p.Weight < c.Weight-e.Classes.Lower-critical(1e-8)*p.StdError
		}
	}
	mayPart := e.Verdict == Conclusive || e.SamplesNeeded > 0
	if contradicted || !mayPart || e.Verdict != Conclusive && unbiased.Verdict == Conclusive {
		*e = unbiased
	}
}

// known lists the pairs that have an estimate, in both orders or in one.
func known(e *Estimate, ordered bool) []Pair {
	return slices.DeleteFunc(slices.Clone(e.Pairs), func(p Pair) bool { return p.Samples == 0 || !ordered && p.From > p.To })
}

func link(e *Estimate, linked func(Pair) bool) {
	for i, p := range e.Pairs {
		e.Pairs[i].Linked = p.Samples > 0 && linked(p)
	}
}

func unlink(e *Estimate) {
	link(e, func(Pair) bool { return false })
	e.Classes = nil
}

// median returns the median of some quantity over the pairs, or 0 if there are none.
func median(pairs []Pair, quantity func(Pair) float64) float64 {
	if len(pairs) == 0 {
		return 0
	}
	values := make([]float64, len(pairs))
	for i, p := range pairs {
		values[i] = quantity(p)
	}
	slices.Sort(values)
	return quantile(values, 0.5)
}
