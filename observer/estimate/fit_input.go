package estimate

import (
	"math"
	"slices"

	"github.com/psimesh/psimesh/observer/internal/recorded"
	"github.com/psimesh/psimesh/proto/plan"
)

// An assumption is given up only on evidence as unlikely as this.
const assumptionChance = 1e-5

// fitInput is what an estimate is made from.
type fitInput struct {
	plan.Observer
	// Each pair is read from the first view that holds it, or a later one with many more samples.
	views []*view
	// inflations holds, in the order of Pairs, the factors by which samples that
	// depend on one another raise the variances. It is nil if there are none.
	inflations []float64

	// long returns the same input on the longer windows, and is set if the estimator has some.
	long func() *fitInput
	// evidence is set for an estimator of recorded series.
	evidence *recorded.Evidence
	// stalled marks the taps that sat out some rounds. It may be nil.
	stalled []bool
	// final allows fits that take long.
	final bool
	// centred says that the trials' mean was taken out of each round.
	centred bool
}

// deepest returns the input and the order for an autoregression. The final result
// gets the long order, if that is the longer and there are samples enough.
func (q *fitInput) deepest(short, long int) (*fitInput, int) {
	const samplesPerRegressor = 50
	if !q.final || long <= short {
		return q, short
	}
	deep := q.long()
	lacking := func(v *view) bool { return v.Lags < long || v.cov.Freedom < samplesPerRegressor*long*len(v.channels) }
	if len(deep.views) == 0 || len(deep.views) < len(q.views) || slices.ContainsFunc(deep.views, lacking) {
		return q, short
	}
	return deep, long
}

// known reports whether each tap is known to hear its neighbours alone in a round, or else is taken as it is.
func (q *fitInput) known() bool { return q.Adapts || q.Autoregressive || q.Diffuses || q.Recorded }

// uneven reports whether an agent's step may depend on its w in a way that differs among
// the coordinates or the rounds that are pooled, as on data or under a falling step size.
func (q *fitInput) uneven() bool { return q.CommonPath || q.centred }

// biasSource names what an allowance for bias is made for.
func (q *fitInput) biasSource() string {
	if q.Recorded || slices.ContainsFunc(q.views, q.hides) {
		return "hidden agents"
	}
	return "what the model leaves out"
}

// remedy returns advice to add to a reason that blames biasSource.
func (q *fitInput) remedy() string {
	if q.Adapts && q.Taps == plan.TapsPsi {
		return "; `taps: state` would remove that bias"
	}
	return ""
}

// hides reports whether some agent is left out of a view.
func (q *fitInput) hides(v *view) bool { return !q.Complete || len(v.members) < len(q.Names) }

func (q *fitInput) stalls(tap int) bool { return q.stalled != nil && q.stalled[tap] }

func (q *fitInput) inflation(from, to int) float64 {
	if q.inflations == nil {
		return 1
	}
	return q.inflations[PairIndex(len(q.Names), from, to)]
}

func (q *fitInput) typicalInflation() float64 { return max(1, median(q.inflations)) }

// fit estimates every pair. It returns too, for each pair, the view that it was read from.
func (q *fitInput) fit(name string, by func(*view) fitted) (e Estimate, sources []*view) {
	taps := len(q.Names)
	e = Estimate{Estimator: name, Pairs: make([]Pair, taps*(taps-1))}
	sources = make([]*view, len(e.Pairs))
	for _, v := range q.views {
		if len(v.members) < 2 {
			continue
		}
		pair := by(v)
		for from, a := range v.members {
			for to, b := range v.members {
				i := PairIndex(taps, a, b)
				if a == b || e.Pairs[i].Samples*3 >= v.cov.Samples*2 {
					continue
				}
				if p := pair(from, to); p.StdError > 0 && math.Abs(p.Weight)+p.StdError+p.Z < math.MaxFloat64 {
					e.Pairs[i], sources[i] = p, v
				}
			}
		}
	}
	eachPair(taps, func(i, from, to int) {
		p, widen := &e.Pairs[i], math.Sqrt(q.inflation(from, to))
		p.From, p.To = from, to
		p.StdError *= widen
		p.Z /= widen
		p.PValue = pValue(p.Z)
	})
	return e, sources
}

// estimate is fit for an estimator that needs no more than the pairs.
func (q *fitInput) estimate(name string, by func(*view) fitted) Estimate {
	e, _ := q.fit(name, by)
	return e
}

// eachPair visits the ordered pairs of so many taps, in the order of Pairs.
func eachPair(taps int, visit func(i, from, to int)) {
	for from := range taps {
		for to := range taps {
			if from != to {
				visit(PairIndex(taps, from, to), from, to)
			}
		}
	}
}
