package estimate

import (
	"math"
	"slices"

	"github.com/psimesh/psimesh/proto/plan"
)

const (
	// regressionLags is the order of the autoregression where nothing is late. The further lags absorb held values.
	regressionLags = 3
	// memoryLags is its order for agents that remember more than w. They take back each step's
	// noise in later rounds, and what a short autoregression leaves of that passes for a leak.
	memoryLags = 12
)

// regression tests the first lag's coefficients in an autoregression or, under
// a delay, those of each lag at which a link may deliver. It is unbiased when no
// agent is hidden, and otherwise less biased than granger.
func regression(o plan.Observer) *estimator {
	const longest = 32
	room := max(regressionLags, min(longest, maxVariables/channels(o)-1))
	e := &estimator{name: "regression", lags: min(regressionLags+o.MostDelay, room), ordered: true, biased: true}
	last := e.lags - regressionLags + 1
	first := min(1+o.LeastDelay, last)
	if lags := min(memoryLags, maxLateVariables/channels(o)-1); o.Memory && !o.Late && lags > e.lags {
		e.longLags = lags
	}
	fitOf := func(order int) func(*view) fitted {
		return func(v *view) fitted {
			r := autoregress(v, order)
			return strongest(first, last, func(lag int) fitted { return r.earlier(lag - 1).pair }, 0)
		}
	}
	e.fit = fitOf(e.lags)
	e.examine = func(q *fitInput) *testedEstimate {
		q, order := q.deepest(e.lags, e.longLags)
		estimate, sources := q.fit(e.name, fitOf(order))
		f := newTestedEstimate(estimate, joinSymmetric)
		hidden := slices.ContainsFunc(q.views, q.hides)
		f.require(!q.Late || q.MostDelay > 0 && q.MostDelay < last && !hidden, tooLate)
		const fewestTaps = 5
		f.require(!hidden || len(q.Names) >= fewestTaps,
			"a hidden agent can make two taps look linked, and there are too few pairs to tell how far: tap more agents")
		inexact := q.Memory || q.Nonlinear || q.Disturbed || q.uneven()
		f.allowFor(q, sources, func(v *view) *leak {
			return measureLeak(v, q, autoregress(v, order).noise, q.hides(v) || inexact)
		})
		if (hidden || q.Disturbed) && !q.Memory && !q.Late {
			// A longer path, or a model that does not hold, shows at the later lags as much as at the first.
			for back := 1; back < regressionLags; back++ {
				later := q.estimate(e.name, func(v *view) fitted { return autoregress(v, order).earlier(back).pair })
				for i, p := range later.Pairs {
					f.allow(i, max(0, math.Abs(p.Weight)-p.StdError))
				}
			}
		}
		if f.allowance != nil && decide(f, q).Verdict != Conclusive {
			f.guess = upperClass(f, q)
		}
		return f
	}
	return e
}

// upperClass marks the pairs that would pass the test but for their allowance, as far as they stand out from the rest.
func upperClass(f *testedEstimate, q *fitInput) []bool {
	deviates := f.deviates(q, nil)
	if len(deviates) < 2*minClassified {
		return nil
	}
	s := twoMeans(deviates)
	if !s.twofold(1) {
		return nil
	}
	return convert(deviates, func(z float64) bool { return z > max(s.threshold(), q.criticalZ()) })
}
