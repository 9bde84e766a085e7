package estimate

import (
	"math"
	"slices"
)

// coupling is the evidence at one lag, where lag 0 is within the sample.
type coupling struct {
	test
	lag int
	// raw holds each ordered pair's own deviate. Those in tested pay for the search among the lags.
	raw []float64
	// passes marks the pairs that pass the test, before any allowance.
	passes []bool
}

func newCoupling(q *fitInput, lag int) *coupling {
	e := q.evidence
	c := &coupling{lag: lag, test: test{tested: make([]Pair, e.Series*(e.Series-1)), join: joinIndependent}}
	// The first lag is the likeliest by far, so it keeps half the level for itself.
	comparisons := 2.0
	switch {
	case lag == 0:
		comparisons, c.join = 4, joinLarger
	case lag > 1:
		comparisons = 4 * float64(max(1, e.Horizon-1))
	}
	c.raw = make([]float64, len(c.tested))
	eachPair(e.Series, func(i, from, to int) {
		p := &c.tested[i]
		*p = Pair{From: from, To: to, PValue: 1, Lag: lag, SameSample: lag == 0}
		if lag >= len(e.Lags) || e.Lags[lag] == nil || e.Lags[lag][to*e.Series+from].Precision == 0 {
			return
		}
		sum, pair := e.Lags[lag][to*e.Series+from], e.Pairs[to*e.Series+from]
		p.Samples = pair.Rows
		p.Weight = sum.Weight / sum.Precision
		p.StdError = 1 / math.Sqrt(sum.Precision)
		c.raw[i] = deviate(p.Weight*sum.Weight, 1, pair.Freedom)
		p.Z = bonferroni(c.raw[i], comparisons)
		p.PValue = pValue(p.Z)
		c.allow(i, sum.Slack/sum.Precision+overshoot(p.Weight, sum.Shared/sum.Precision))
	})
	// The correction for the search is made once for both orders.
	single := c.test
	single.tested = slices.Clone(c.tested)
	for i, z := range c.raw {
		single.tested[i].Z = z
	}
	c.passes = convert(single.deviates(q, nil), func(z float64) bool { return bonferroni(z, comparisons) > q.criticalZ() })
	return c
}

func (c *coupling) count() (passes int) {
	for _, passed := range c.passes {
		if passed {
			passes++
		}
	}
	return passes
}

// exceedsNoise reports whether the pairs that do not pass score higher than noise would.
func (c *coupling) exceedsNoise() bool {
	var quiet []float64
	for i, p := range c.tested {
		if p.Samples > 0 && !c.passes[i] && (c.lag > 0 || p.From < p.To) {
			quiet = append(quiet, c.raw[i])
		}
	}
	n := float64(len(quiet))
	return n > 0 && (squares(quiet)/n > 1.1+3.5*math.Sqrt(2/n) || excessSuspects(quiet, 1) > 0)
}

// allowForTraces raises each weight's allowance by what its pair shows, beyond one standard error, in the strongest
// of the other couplings. An unrecorded series leaves a trace there too, which may just fail its own test.
func (c *coupling) allowForTraces(others []*coupling) {
	for i, p := range c.tested {
		trace := 1.0
		for _, other := range others {
			trace = max(trace, other.raw[i])
		}
		c.allow(i, (trace-1)*p.StdError)
	}
}
