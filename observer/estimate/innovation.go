package estimate

import (
	"math"
	"slices"

	"github.com/psimesh/psimesh/proto/plan"
)

const innovationName = "innovation"

// innovation regresses w_k(i) on the taps' own steps ψ_j(i) − w_j(i−1), given
// their w(i−1) and ψ(i−1). No hidden agent shares the noise of a step, so its
// coefficient is the block A_kj itself. With w(i−1) given, ψ(i) stands for the step.
func innovation(o plan.Observer) *estimator {
	// Agents that remember more than w need more of the past to isolate a step.
	past := 1
	if o.Memory {
		past = max(1, min(6, maxVariables/(2*channels(o))-1-o.LeastDelay))
	}
	// A step reaches a neighbour no sooner than the least delay, and a second one no sooner than twice that and one.
	first, last := o.LeastDelay, min(o.MostDelay, 2*o.LeastDelay)
	given := func(v *view, lag int) (variables []int) {
		for back := lag + 1; back <= lag+past; back++ {
			variables = slices.Concat(variables, v.w(back), v.psi(back))
		}
		return variables
	}
	e := &estimator{name: innovationName, lags: max(first, last) + past, state: true, ordered: true}
	e.fit = func(v *view) fitted {
		return strongest(first, last, func(lag int) fitted { return regress(v, v.w(0), v.psi(lag), given(v, lag)).pair }, 1)
	}
	e.examine = func(q *fitInput) *testedEstimate {
		estimate, sources := q.fit(e.name, e.fit)
		f := newTestedEstimate(estimate, joinSymmetric)
		f.require(!q.Late || q.MostDelay > 0 && q.MostDelay == last, tooLate)
		if q.Nonlinear {
			// A median may heed some neighbour only now and then, and rare residuals are far from normal.
			for i, p := range f.Pairs {
				f.allow(i, q.criticalZ()/math.Sqrt(float64(max(1, p.Samples))))
			}
		}
		if q.uneven() {
			// What is left of a nearly exact fit is that unevenness, and no noise. It can
			// make a weight as large as the least correlation that the samples would show.
			for i, p := range f.Pairs {
				f.allow(i, max(0, 1/math.Sqrt(float64(max(1, p.Samples)))-q.criticalZ()*p.StdError))
			}
		}
		f.allowFor(q, sources, func(v *view) *leak {
			steps := regress(v, v.psi(0), nil, given(v, 0))
			return measureLeak(v, q, steps.noise, q.Memory)
		})
		return f
	}
	return e
}

const tooLate = "some links deliver so late that they cannot be told from a path through another agent: " + ranking

// strongest gives each pair the weight of the lag, from first to last, that stands
// out most. A pair's Lag is that plus offset, where lags other than the usual one were tried.
func strongest(first, last int, atLag func(lag int) fitted, offset int) fitted {
	if last+offset <= 1 {
		return atLag(first)
	}
	var fits []fitted
	for lag := first; lag <= last; lag++ {
		fits = append(fits, atLag(lag))
	}
	return func(from, to int) (best Pair) {
		for k, fit := range fits {
			if p := fit(from, to); k == 0 || p.Z > best.Z {
				best = p
				best.Lag = first + k + offset
			}
		}
		best.Z = bonferroni(best.Z, float64(len(fits)))
		return best
	}
}
