package estimate

import (
	"fmt"
	"math"
	"slices"

	"github.com/psimesh/psimesh/internal/linalg"
	"github.com/psimesh/psimesh/observer/internal/latent"
	"github.com/psimesh/psimesh/proto/plan"
)

const (
	latentName = "latent"
	// latentLags is the order of the autoregression whose spectrum is fitted.
	latentLags = 12
)

// latentNetwork fits the hidden agents along with the taps. That takes seconds,
// so regression stands in for it until the final result.
func latentNetwork(o plan.Observer) *estimator {
	standIn := regression(o)
	e := *standIn
	e.name, e.longLags = latentName, latentLags
	e.examine = func(q *fitInput) *testedEstimate {
		if !q.final {
			return standIn.examine(q)
		}
		if f := examineLatent(q.long(), func() *testedEstimate { return standIn.examine(q) }); f.broken == "" || o.Estimator == latentName {
			return f
		}
		return standIn.examine(q)
	}
	return &e
}

// latentApplies reports whether its model may hold, as far as the observer knows beforehand.
func latentApplies(o plan.Observer) bool {
	return scalar(o) && len(o.Names) <= latent.MaxTaps && !o.Directed && !o.Memory && !o.Late
}

// examineLatent takes a tap that stalls for one more hidden agent, and reads that tap's pairs from the stand-in.
func examineLatent(q *fitInput, standIn func() *testedEstimate) *testedEstimate {
	// One fit is slow enough, so it is made to the most taps that were heard together for long.
	q.views = convert(q.views[:min(1, len(q.views))], func(v *view) *view {
		return newView(v.layout, v.cov, slices.DeleteFunc(slices.Clone(v.members), q.stalls), v.directed)
	})
	var fit *latent.Result
	f := newTestedEstimate(q.estimate(latentName, func(v *view) fitted {
		if fit = latent.Fit(v.autoregression()); fit == nil {
			return func(int, int) Pair { return Pair{} }
		}
		widen := math.Sqrt(max(1, fit.Misfit/fit.Freedom/q.typicalInflation()))
		// Few taps leave the hidden agents so loosely fixed that the information overstates what is known of a weight.
		const fewTaps, maxMargin = 12, 1.5
		if len(v.members) <= fewTaps {
			widen *= min(hiddenMargin(len(v.members)), maxMargin)
		}
		return v.entrywise(func(i, j int) (float64, float64) { return fit.Weights[i][j], widen * fit.StdErrors[i][j] })
	}), joinLarger)
	if slices.Contains(q.stalled, true) {
		f.adopt(standIn(), func(p Pair) bool { return q.stalls(p.From) || q.stalls(p.To) })
		f.scope = "; the links of taps that stall are harder to see"
	}
	f.require(fit != nil && len(known(&f.Estimate, true)) == len(f.Pairs), "the taps have too few samples together, or too little noise, to fit a network to")
	if fit == nil {
		return f
	}
	ratio := fit.Misfit / fit.Freedom / q.typicalInflation()
	f.require(!q.Directed, "latent takes the weights for symmetric, and links are directed: use auto")
	f.require(!q.Late && !q.Memory, "latent takes each value for a weighted sum of the last round's, which these are not: use auto")
	f.require(!q.Unsettled || q.centred, unsettled)
	// The fit stops short of its best, which leaves up to a quarter more misfit than chance would.
	f.require(ratio < 1.3+critical(assumptionChance)*math.Sqrt(2/fit.Freedom),
		fmt.Sprintf("no symmetric network with independent noise fits the taps, as the misfit is %.2g times what chance gives: %s", ratio, ranking))
	f.require(!fit.Exhausted, fmt.Sprintf("%d hidden agents were fitted, and more would be needed: %s", fit.Hidden, ranking))
	return f
}

// adopt takes some pairs, with their tests, from another estimate.
func (f *testedEstimate) adopt(other *testedEstimate, chosen func(Pair) bool) {
	for i, p := range other.Pairs {
		if !chosen(p) {
			continue
		}
		f.Pairs[i] = p
		if other.allowance != nil {
			f.allow(i, other.allowance[i])
		}
	}
	mine := f.join
	f.join = func(a, b Pair) float64 {
		if chosen(a) {
			return other.join(a, b)
		}
		return mine(a, b)
	}
	f.require(other.broken == "", other.broken)
}

const unsettled = "the agents were far from settled, and a transient can mimic links: run longer, or set `strategy.start` to optimum"

// autoregression fits every series to all the lags of the view.
func (v *view) autoregression() latent.Autoregression {
	n := len(v.channels)
	r := autoregress(v, v.Lags)
	table := func(entry func(i, j int) float64) [][]float64 { return linalg.Rows(linalg.Square(n, entry)) }
	a := latent.Autoregression{Samples: float64(v.cov.Freedom)}
	a.Noise = table(func(i, j int) float64 { return r.table.At(r.responses+i, r.responses+j) })
	for back := range v.Lags {
		a.Lags = append(a.Lags, table(r.earlier(back).coefficient))
	}
	return a
}
