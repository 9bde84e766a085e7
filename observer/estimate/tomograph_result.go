package estimate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/psimesh/psimesh/observer/internal/recorded"
)

// Result returns what the rounds so far show. It changes nothing. With the estimator latent it takes seconds.
func (t *Tomograph) Result() *Result { return t.result(true) }

// Interim is like Result, but leaves out the fits that take long. It is for a
// display that follows a run.
func (t *Tomograph) Interim() *Result { return t.result(false) }

func (t *Tomograph) result(final bool) *Result {
	r := t.estimate(final)
	r.History = slices.Clone(t.history)
	r.Changes = slices.Clone(t.tapChanges)
	if t.detectsChanges() {
		w := t.detector.clone()
		t.detectInBlock(&w, t.short.openBlock())
		r.Window = t.window
		r.Changes = append(r.Changes, t.linkChanges(&w, r)...)
	}
	slices.SortStableFunc(r.Changes, func(a, b Change) int { return cmp.Compare(a.Round, b.Round) })
	return r
}

func (t *Tomograph) estimate(final bool) *Result {
	pools := t.short.allPools(t.present)
	r := &Result{Names: t.taps.Names, Dims: t.taps.Dims, Directed: t.taps.Directed}
	for _, p := range pools {
		if slices.Contains(p.Present, true) {
			r.Rounds += p.Sums.Rounds()
			r.Samples += p.Sums.Samples()
		}
	}
	r.Skipped = max(0, t.offered-t.runs*t.short.Lags-r.Rounds)

	views, flaws := t.short.views(pools, t.taps.Directed)
	q := &fitInput{Observer: t.taps, views: views, final: final}
	r.Granger = q.estimate(grangerName, granger)
	classify(&r.Granger, true)

	if t.rows != nil {
		q.evidence = t.rows.all()
		r.Samples = q.evidence.Rows
		r.Rounds = r.Samples / t.rows.lanes
	} else {
		q.inflations = t.volatility.inflations(t.inflation(&t.detector))
	}
	if t.stallFiller != nil {
		q.stalled = t.stallFiller.stalled
	}
	if t.long != nil {
		q.long = func() *fitInput {
			long := *q
			long.views, _ = t.long.views(t.long.allPools(t.present), t.taps.Directed)
			return &long
		}
	}
	r.Estimate = decide(t.chosen.examine(q), q)
	t.flagUnknownPairs(r, flaws)
	return r
}

// flagUnknownPairs overrules the verdict where some pairs could not be estimated.
func (t *Tomograph) flagUnknownPairs(r *Result, flaws []flaw) {
	unknown := slices.IndexFunc(r.Pairs, func(p Pair) bool { return p.Samples == 0 })
	if unknown < 0 {
		return
	}
	series, samples := channels(t.taps), r.Samples
	least := t.short.leastSamples(series) + 2*t.short.Groups
	switch {
	case t.rows != nil:
		least = recorded.LeastRows(series)
		samples = max(samples, (t.offered-t.runs)*t.rows.lanes)
	case r.Estimator == latentName:
		least = t.long.leastSamples(series) + (latentLags+2)*t.long.Groups*t.long.Lanes
	}
	r.SamplesNeeded = 0
	switch p := r.Pairs[unknown]; {
	case len(flaws) > 0:
		r.markInconclusive("some links are unknown: " + describe(flaws, r.Names))
	case t.offered == 0:
		r.markInconclusive(fmt.Sprintf("no samples: nothing was tapped from round %d on", max(1, t.taps.FromRound)))
	case samples < least:
		r.markInconclusive(fmt.Sprintf("too few samples: %d, where %d series need %d for any estimate at all", samples, len(t.heard), least))
		r.SamplesNeeded = roundUp(10 * float64(least))
	default:
		r.markInconclusive(fmt.Sprintf("%q and %q were heard together too seldom, or have no noise of their own, so some links are unknown",
			r.Names[p.From], r.Names[p.To]))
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
