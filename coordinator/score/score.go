package score

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/internal/num"
	"github.com/psimesh/psimesh/observer/estimate"
	"github.com/psimesh/psimesh/proto/plan"
)

// A link whose weight is smaller than this carries nothing, and counts as none.
const leastWeight = 1e-12

// Tomography scores a result against the weights in use, or only reports it if they are nil.
func Tomography(r *estimate.Result, taps plan.Observer, truth *weights.Matrix) *Report {
	if truth == nil {
		return newReport(r, nil, 0)
	}
	truths := make([]Truth, len(r.Pairs))
	for i, p := range r.Pairs {
		truths[i] = trueWeight(truth, taps.Agents[p.From], taps.Agents[p.To])
		if taps.Asynchronous {
			truths[i] = Truth{Linked: truths[i].Linked}
		}
	}
	report := newReport(r, truths, scale(truth.Graph))
	if taps.Autoregressive {
		report.Theorem = theorem(truth, taps.Agents)
	}
	return report
}

// AgainstGraph scores a result against a graph, whose agent agents[i] is tap i.
func AgainstGraph(r *estimate.Result, truth *graph.Graph, agents []int) *Report {
	truths := make([]Truth, len(r.Pairs))
	for i, p := range r.Pairs {
		from, to := agents[p.From], agents[p.To]
		truths[i].Linked = truth.Hears(to, from) || !r.Directed && truth.Hears(from, to)
	}
	return newReport(r, truths, scale(truth))
}

// scale returns Np, with the graph's density for p.
func scale(g *graph.Graph) float64 {
	heard := 0
	for _, neighbours := range g.Neighbours {
		heard += len(neighbours)
	}
	return float64(heard) / float64(max(1, g.Agents()-1))
}

func trueWeight(m *weights.Matrix, from, to int) Truth {
	neighbours := m.Graph.Neighbours[to]
	place, found := slices.BinarySearch(neighbours, from)
	switch {
	case !found:
		return Truth{Weight: figure(0)}
	case m.Learnt:
		return Truth{Linked: m.Rows[to].Values[1+place] > 0}
	case !m.Blocks():
		weight := m.Rows[to].Values[1+place]
		return Truth{Linked: math.Abs(weight) > leastWeight, Weight: figure(weight)}
	}
	columns := m.Dims[to]
	for _, earlier := range neighbours[:place] {
		columns += m.Dims[earlier]
	}
	block := m.Rows[to].Values[columns*m.Dims[to]:][:m.Dims[to]*m.Dims[from]]
	weight := estimate.BlockWeight(block, m.Dims[to])
	return Truth{Linked: math.Abs(weight) > leastWeight, Weight: figure(weight), Block: block}
}

func newReport(r *estimate.Result, truths []Truth, scale float64) *Report {
	report := &Report{
		Estimator: r.Estimator, Verdict: r.Verdict, Reason: r.Reason,
		Taps: len(r.Names), Samples: r.Samples, SamplesNeeded: r.SamplesNeeded, SkippedRounds: r.Skipped,
		Resolution: r.Resolution, Window: r.Window,
		Result: r, Truth: truths, Scale: scale,
	}
	report.Scores, report.Granger = report.scores(&r.Estimate), report.scores(&r.Granger)
	for _, s := range r.History {
		if s.Samples < r.Samples {
			report.History = append(report.History, Point{s.Samples, s.Estimator, s.Verdict, errorsOf(s.Chosen, truths), errorsOf(s.Granger, truths)})
		}
	}
	if r.Samples > 0 {
		report.History = append(report.History, Point{r.Samples, r.Estimator, r.Verdict, errorsOf(r.Outline(), truths), errorsOf(r.Granger.Outline(), truths)})
	}
	for _, c := range r.Changes {
		change := Change{Kind: c.Kind, Round: c.Round, Agent: r.Names[c.From]}
		if c.From != c.To {
			change = Change{c.Kind, c.Round, "", r.Names[c.From], r.Names[c.To], figure(c.Before), figure(c.After)}
		}
		report.Changes = append(report.Changes, change)
	}
	return report
}

func (r *Report) scores(e *estimate.Estimate) (s Scores) {
	var ranked []rankedPair
	var trueLinks, falseLinks, missedLinks float64
	for _, p := range r.Result.Distinct(e) {
		if p.Linked {
			s.Links++
		}
		if r.Truth == nil {
			continue
		}
		linked := r.Truth[estimate.PairIndex(r.Taps, p.From, p.To)].Linked ||
			!r.Result.Directed && r.Truth[estimate.PairIndex(r.Taps, p.To, p.From)].Linked
		trueLinks += num.Bit[float64](linked)
		falseLinks += num.Bit[float64](p.Linked && !linked)
		missedLinks += num.Bit[float64](linked && !p.Linked)
		if p.Samples > 0 {
			ranked = append(ranked, rankedPair{p.Score, linked})
		}
	}
	if r.Truth == nil {
		return s
	}
	s.TrueLinks = figure(trueLinks)
	s.FalseLinks = figure(falseLinks)
	s.MissedLinks = figure(missedLinks)
	s.Wrong, s.AUC = errorsOf(e.Outline(), r.Truth).Wrong, auc(ranked)
	s.WeightError = weightError(r.Truth, func(i int) (float64, []float64) { return e.Pairs[i].Weight, e.Pairs[i].Block })
	r.measureClasses(e, &s)
	return s
}

// measureClasses fills in the paper's quantities.
func (r *Report) measureClasses(e *estimate.Estimate, s *Scores) {
	var unlinked, linked []float64
	for i, p := range e.Pairs {
		switch {
		case p.Samples == 0:
		case r.Truth[i].Linked:
			linked = append(linked, r.Scale*p.Weight)
		default:
			unlinked = append(unlinked, r.Scale*p.Weight)
		}
	}
	bias := stat.Mean(unlinked, nil) // NaN if there are none
	s.Bias = figure(bias)
	s.Gap = figure(stat.Mean(linked, nil) - bias)
	if len(unlinked) > 0 {
		s.Margins.UnlinkedLow = figure(slices.Min(unlinked))
		s.Margins.UnlinkedHigh = figure(slices.Max(unlinked))
	}
	if len(linked) > 0 {
		s.Margins.LinkedLow, s.Margins.LinkedHigh = figure(slices.Min(linked)), figure(slices.Max(linked))
	}
}

func errorsOf(o estimate.Outline, truths []Truth) Errors {
	var linked, wrong float64
	var ranked []rankedPair
	for i, found := range o.Linked {
		linked += num.Bit[float64](found)
		if truths != nil {
			wrong += num.Bit[float64](found != truths[i].Linked)
			ranked = append(ranked, rankedPair{float64(o.Scores[i]), truths[i].Linked})
		}
	}
	e := Errors{Linked: linked / float64(len(o.Linked))}
	if truths != nil {
		e.Wrong, e.AUC = figure(wrong/float64(len(truths))), auc(ranked)
		e.WeightError = weightError(truths, func(i int) (float64, []float64) { return float64(o.Weights[i]), nil })
	}
	return e
}

// weightError compares whole blocks where the estimate has them, and else weights.
func weightError(truths []Truth, estimated func(pair int) (weight float64, block []float64)) Figure {
	var off, size float64
	for i, truth := range truths {
		if !truth.Weight.Known {
			return Figure{}
		}
		weight, block := estimated(i)
		want := truth.Block
		if block == nil {
			block, want = []float64{weight}, []float64{truth.Weight.Value}
		}
		for e, b := range block {
			w := 0.0
			if e < len(want) {
				w = want[e]
			}
			off += (b - w) * (b - w)
			size += w * w
		}
	}
	return figure(math.Sqrt(off / size))
}

type rankedPair struct {
	score  float64
	linked bool
}

// auc counts, for each linked pair, the unlinked ones below it; ties count half.
func auc(pairs []rankedPair) Figure {
	slices.SortFunc(pairs, func(a, b rankedPair) int { return cmp.Compare(a.score, b.score) })
	var wins, linked, unlinked float64
	for start, end := 0, 0; start < len(pairs); start = end {
		var tiedLinked, tiedUnlinked float64
		for ; end < len(pairs) && cmp.Compare(pairs[end].score, pairs[start].score) == 0; end++ {
			tiedLinked += num.Bit[float64](pairs[end].linked)
			tiedUnlinked += num.Bit[float64](!pairs[end].linked)
		}
		wins += tiedLinked * (unlinked + tiedUnlinked/2)
		linked += tiedLinked
		unlinked += tiedUnlinked
	}
	return figure(wins / (linked * unlinked))
}
