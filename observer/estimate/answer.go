package estimate

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/psimesh/psimesh/observer/internal/moments"
	"github.com/psimesh/psimesh/proto/plan"
)

// Result returns what the rounds so far show. It changes nothing.
func (t *Tomograph) Result() *Result {
	r := t.estimate()
	r.History = slices.Clone(t.History)
	r.Changes = slices.Clone(t.TapChanges)
	if t.watches() {
		w := t.Watch.clone()
		t.watchBlock(&w, t.openBlock())
		r.Window = t.window
		r.Changes = append(r.Changes, t.linkChanges(&w, r)...)
	}
	slices.SortStableFunc(r.Changes, func(a, b Change) int { return cmp.Compare(a.Round, b.Round) })
	return r
}

// Interim is like Result, but leaves out the fits that take long. It is for a
// display that follows a run.
func (t *Tomograph) Interim() *Result { return t.Result() }

// openBlock returns a copy of the block that is being gathered.
func (t *Tomograph) openBlock() *moments.Sums {
	block := t.Block.Clone()
	t.Stream.Clone().Drain(block)
	return block
}

func (t *Tomograph) estimate() *Result {
	pools := slices.Clone(t.Pools)
	for i, p := range pools {
		if slices.Equal(p.Present, t.Present) {
			pools[i].Sums = p.Sums.Clone()
		}
	}
	if block := t.openBlock(); block.Rounds() > 0 {
		pools = deposit(pools, t.Present, block)
	}
	r := &Result{Names: t.taps.Names, Dims: t.taps.Dims, Directed: t.taps.Directed}
	for _, p := range pools {
		if slices.Contains(p.Present, true) {
			r.Rounds += p.Sums.Rounds()
			r.Samples += p.Sums.Samples()
		}
	}
	r.Skipped = max(0, t.Offered-t.Runs*t.Lags-r.Rounds)

	views, flaws := t.views(pools)
	if t.Bursts != nil && len(views) > 0 {
		gathered := t.Bursts.moments()
		for _, v := range views {
			v.bursts = gathered
		}
	}
	q := &inquiry{t.taps, views, t.inflation(&t.Watch) * t.Watch.Loudness.inflation()}
	r.Estimate, r.Granger = q.fit(t.chosen), q.fit(granger)
	classify(&r.Granger, true)
	if len(known(&r.Estimate, t.taps.Directed)) > 0 {
		t.chosen.decide(&r.Estimate, q)
		t.temper(&r.Estimate)
	}
	t.qualify(r, flaws)
	return r
}

// views returns the views to estimate from.
func (t *Tomograph) views(pools []pool) (views []*view, flaws []flaw) {
	taps := len(t.heard)
	rounds := make([]int, taps*taps)
	for _, c := range companies(pools) {
		// Hiding a tap can bias the rest, so fewer taps must bring many more rounds.
		better := func(a, b int) bool { return a != b && 2*c.rounds > 3*rounds[a*taps+b] }
		if !slices.ContainsFunc(c.taps, func(a int) bool {
			return slices.ContainsFunc(c.taps, func(b int) bool { return better(a, b) })
		}) {
			continue
		}
		v, found := t.view(c)
		flaws = append(flaws, found...)
		if v == nil {
			continue
		}
		views = append(views, v)
		for _, a := range c.taps {
			for _, b := range c.taps {
				rounds[a*taps+b] = max(rounds[a*taps+b], c.rounds)
			}
		}
	}
	return views, flaws
}

// view returns the covariance of a company's sound taps, or nil if it has too few samples.
func (t *Tomograph) view(c company) (*view, []flaw) {
	v := newView(t.layout, moments.Pool(c.sets...), c.taps, t.taps.Directed)
	if v.cov.Freedom < t.leastSamples(len(v.channels)) {
		return nil, nil
	}
	return v.screen()
}

// leastSamples leaves a regression on so many series room to judge its own error.
func (t *Tomograph) leastSamples(series int) int {
	const leastFreedom = 20
	if t.Trend {
		return 2*series + t.Lags + leastFreedom
	}
	return 3*series + leastFreedom
}

// inquiry is what an estimate is made from.
type inquiry struct {
	plan.Observer
	// Each pair is read from the first view that holds it, or a later one with many more samples.
	views []*view
	// inflation is the factor by which samples that depend on one another raise every variance.
	inflation float64
}

func (q *inquiry) fit(by *estimator) Estimate {
	taps, widen := len(q.Names), math.Sqrt(q.inflation)
	e := Estimate{Estimator: by.name, Pairs: make([]Pair, taps*(taps-1))}
	for _, v := range q.views {
		if len(v.members) < 2 {
			continue
		}
		pair := by.fit(v)
		for from, a := range v.members {
			for to, b := range v.members {
				if a == b || e.Pairs[PairIndex(taps, a, b)].Samples*3 >= v.cov.Samples*2 {
					continue
				}
				if p := pair(from, to); p.StdError > 0 && math.Abs(p.Weight)+p.StdError+p.Z < math.MaxFloat64 {
					e.Pairs[PairIndex(taps, a, b)] = p
				}
			}
		}
	}
	for a := range taps {
		for b := range taps {
			if a != b {
				p := &e.Pairs[PairIndex(taps, a, b)]
				p.StdError, p.Z = p.StdError*widen, p.Z/widen
				p.From, p.To, p.PValue = a, b, tail(p.Z)
			}
		}
	}
	return e
}

// temper weighs the verdict against what the agents are known to send.
func (t *Tomograph) temper(e *Estimate) {
	linked := slices.ContainsFunc(e.Pairs, func(p Pair) bool { return p.Linked })
	switch o := t.taps; {
	case e.Verdict == Conclusive && !o.Autoregressive && !o.Adapts && !o.Recorded:
		e.doubt("these agents do not simply adapt and then combine, so no estimator's model fits them: " + ranking)
	case o.Unsettled && linked:
		e.SamplesNeeded = 0
		e.doubt("the agents were far from settled, and a transient can mimic links: run longer, or set `strategy.start` to optimum")
	case o.Late && (t.chosen != whitened || !linked):
		e.SamplesNeeded = 0
		e.doubt("some links deliver late, and only whitened can see those, up to 5 rounds late")
	case e.Verdict == Inconclusive && o.Adapts && o.Taps == plan.TapsPsi && !o.Complete:
		e.Reason += "; `taps: state` would remove what hidden agents add"
	}
}

// qualify overrules the verdict where some pairs could not be estimated.
func (t *Tomograph) qualify(r *Result, flaws []flaw) {
	unknown := slices.IndexFunc(r.Pairs, func(p Pair) bool { return p.Samples == 0 })
	if unknown < 0 {
		return
	}
	least := t.leastSamples(t.starts[len(t.heard)]) + 2*t.Groups
	r.SamplesNeeded = 0
	switch p := r.Pairs[unknown]; {
	case len(flaws) > 0:
		r.doubt("some links are unknown: " + describe(flaws, r.Names))
	case t.Offered == 0:
		r.doubt(fmt.Sprintf("no samples: nothing was tapped from round %d on", max(1, t.taps.FromRound)))
	case r.Samples < least:
		r.doubt(fmt.Sprintf("too few samples: %d, where %d series need %d for any estimate at all", r.Samples, len(t.heard), least))
		r.SamplesNeeded = roughly(10 * float64(least))
	default:
		r.doubt(fmt.Sprintf("%q and %q were heard together too seldom, so some links are unknown", r.Names[p.From], r.Names[p.To]))
	}
}

func describe(flaws []flaw, names []string) string {
	const listed = 3
	slices.SortStableFunc(flaws, func(a, b flaw) int { return a.tap - b.tap })
	flaws = slices.CompactFunc(flaws, func(a, b flaw) bool { return a.tap == b.tap })
	var parts []string
	for _, f := range flaws[:min(listed, len(flaws))] {
		parts = append(parts, fmt.Sprintf("%q %s", names[f.tap], f.what))
	}
	if len(flaws) > listed {
		parts = append(parts, fmt.Sprintf("and %d more likewise", len(flaws)-listed))
	}
	return strings.Join(parts, "; ")
}
