package estimate

import (
	"slices"

	"github.com/psimesh/psimesh/proto/plan"
)

// Fewer values than this show no classes.
const minClassified = 10

// classify links the pairs in the upper class, as the paper does. It reports
// false if there are too few to split.
func classify(e *Estimate, ordered bool) (s split, ok bool) {
	for i, p := range e.Pairs {
		e.Pairs[i].Score = p.Weight
	}
	values := convert(known(e, ordered), func(p Pair) float64 { return p.Weight })
	if len(values) < 2 {
		return s, false
	}
	s = twoMeans(values)
	e.Classes = &Classes{Lower: s.lower.mean, Threshold: s.threshold(), Upper: s.upper.mean}
	for i, p := range e.Pairs {
		e.Pairs[i].Linked = p.Samples > 0 && p.Score > s.threshold()
	}
	return s, true
}

// byClasses makes an estimator whose links are the upper class of its weights.
// Hidden agents can make such a class of unlinked pairs, so the classes are only a
// guess, and it takes a test of other estimates to confirm them.
func byClasses(name string, ordered bool, fit func(*view) fitted) func(plan.Observer) *estimator {
	return func(o plan.Observer) *estimator {
		checker := regression(o)
		e := &estimator{name: name, lags: 1, ordered: ordered, biased: true, fit: fit}
		if channels(o)*(checker.lags+1) <= maxVariables {
			e.longLags = checker.lags
		}
		e.examine = func(q *fitInput) *testedEstimate {
			reported := *q
			if q.Trials*slices.Max(q.Dims) == 1 {
				reported.inflations = nil // the errors on one series are the textbook's
			}
			f := newTestedEstimate(reported.estimate(name, fit), joinLarger)
			f.ranked, f.guessOnly = true, true
			failure := f.guessClasses(q, ordered || q.Directed)
			switch {
			case failure != "":
				f.require(false, failure)
			case q.long == nil:
				f.require(false, "there are too many taps to test the classes: "+ranking)
			case q.Recorded:
				f.require(false, "classes of weights cannot be tested on recorded series: "+ranking+"; use auto")
			default:
				f.test = testOfClasses(q.long(), checker)
			}
			return f
		}
		return e
	}
}

func testOfClasses(q *fitInput, checker *estimator) test {
	if papersModel(q.Observer) {
		if f := examinePapersModel(q); f.broken == "" {
			return f.test
		}
	}
	return checker.examine(q).test
}

// guessClasses keeps the upper class only as far as it stands out, since 2-means
// returns two classes whether or not two are there. Otherwise it returns why not.
func (f *testedEstimate) guessClasses(q *fitInput, ordered bool) (failure string) {
	s, ok := classify(&f.Estimate, ordered)
	pairs := known(&f.Estimate, ordered)
	noise := median(convert(pairs, func(p Pair) float64 { return p.StdError }))
	switch {
	case !slices.ContainsFunc(pairs, func(p Pair) bool { return p.Z > q.criticalZ() }):
		failure = "no weight stands out from the noise: either no taps are linked, or there are too few samples"
	case !ok || len(pairs) < minClassified:
		failure = "there are too few pairs to show two classes of weights: tap more agents"
	case !s.twofold(noise):
		failure = "the weights show no gap: all the taps are linked, or none is, or there are too few samples to part the classes"
	default:
		// A weight that noise alone could give is no link, whatever its class.
		floor := noise*critical(q.Level) + min(s.lower.mean, 0)
		f.guess = convert(f.Pairs, func(p Pair) bool { return p.Linked && p.Weight > floor })
		return ""
	}
	f.Classes = nil
	return failure
}
