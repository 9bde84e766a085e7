package estimate

import (
	"fmt"
	"math"
	"slices"

	"github.com/psimesh/psimesh/proto/plan"
)

// byTest links the pairs whose weights differ from zero, with Bonferroni's
// bound on the chance of any false link. A pair's two orders are independent evidence.
func byTest(e *Estimate, o plan.Observer) { judgeTest(e, o, either) }

func byTestIfComplete(e *Estimate, o plan.Observer) {
	byTest(e, o)
	if !o.Complete && e.Verdict == Conclusive {
		e.doubt("a hidden agent can make two taps look linked to this estimator: the links hold only if none is hidden")
	}
}

func byTestIfSymmetric(e *Estimate, o plan.Observer) {
	judgeTest(e, o, math.Max)
	if (!o.Autoregressive || o.Directed) && e.Verdict == Conclusive {
		e.doubt("the links hold only if the weights are symmetric, and every agent is driven by white noise of one variance")
	}
}

func judgeTest(e *Estimate, o plan.Observer, join func(a, b float64) float64) {
	scoreBy(e, o, func(p Pair) float64 { return p.Z }, join)
	pairs := known(e, o.Directed)
	bar := critical(o.Level / float64(len(pairs)))
	link(e, func(p Pair) bool { return p.Score > bar })
	e.Resolution = bar * typical(pairs, 0.5, func(p Pair) float64 { return p.StdError })
	judgePower(e, o, bar)
}

const (
	// Links are seldom missed once the median one is this many times the bar.
	comfortable = 1.5
	// An unlinked pair is suspect if its chance is below this.
	suspectChance = 0.01
)

// judgePower asks whether a test that linked the pairs above bar has missed many.
func judgePower(e *Estimate, o plan.Observer, bar float64) {
	pairs := known(e, o.Directed)
	linked := slices.DeleteFunc(slices.Clone(pairs), func(p Pair) bool { return !p.Linked })
	suspects := 0.0
	for _, p := range pairs {
		if !p.Linked && tail(p.Score) < suspectChance {
			suspects++
		}
	}
	byChance := suspectChance * float64(len(pairs)-len(linked))
	excess := suspects - byChance
	manySuspects := excess > 2+4*math.Sqrt(byChance) && excess > 0.2*float64(len(linked))
	strength := typical(linked, 0.5, func(p Pair) float64 { return p.Score }) / bar
	samples := float64(pairs[0].Samples)
	switch {
	case manySuspects:
		e.doubt(fmt.Sprintf("too few samples: about %.0f more pairs seem linked than the test can confirm", excess))
		e.SamplesNeeded = roughly(samples * math.Pow(comfortable*bar/critical(suspectChance), 2))
	case len(linked) == 0:
		e.doubt(fmt.Sprintf("no link among the taps: either there is none, or its weight is below about %.2g", e.Resolution))
	case strength < comfortable:
		e.doubt("too few samples: the links found barely pass the test, so others may have failed it")
		e.SamplesNeeded = roughly(samples * math.Pow(1.5*comfortable/strength, 2))
	default:
		e.conclude(fmt.Sprintf("the chance of any false link is %g; a weight below about %.2g could be missed", o.Level, e.Resolution))
	}
}

// crossCheck settles the paper's model from two estimates. The classes of the
// biased one need fewer samples; the unbiased test needs no gap, and exposes a
// lower class that holds links, or an upper class that holds none.
func crossCheck(classes, test Estimate) Estimate {
	var overlooked, unfounded bool
	for i, p := range test.Pairs {
		c := classes.Pairs[i]
		overlooked = overlooked || p.Linked && !c.Linked
		unfounded = unfounded || c.Linked && math.Abs(p.Weight) < c.Weight-classes.Classes.Lower-critical(1e-8)*p.StdError && !p.Linked
	}
	if classes.Verdict == Conclusive && !overlooked && !unfounded {
		return classes
	}
	if test.Verdict == Conclusive || classes.Verdict == Conclusive || classes.SamplesNeeded == 0 && overlooked {
		return test
	}
	if classes.SamplesNeeded == 0 && classes.Classes != nil && unfounded {
		return test
	}
	return classes
}

// scoreBy scores each pair, joining its two orders unless links are directed.
func scoreBy(e *Estimate, o plan.Observer, score func(Pair) float64, join func(a, b float64) float64) {
	for i, p := range e.Pairs {
		e.Pairs[i].Score = score(p)
		if !o.Directed {
			e.Pairs[i].Score = join(score(p), score(e.Pairs[PairIndex(len(o.Names), p.To, p.From)]))
		}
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

// typical returns a quantile of some quantity over the pairs, or 0 if there are none.
func typical(pairs []Pair, share float64, quantity func(Pair) float64) float64 {
	if len(pairs) == 0 {
		return 0
	}
	values := make([]float64, len(pairs))
	for i, p := range pairs {
		values[i] = quantity(p)
	}
	slices.Sort(values)
	return quantile(values, share)
}
