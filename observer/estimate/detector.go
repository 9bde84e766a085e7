package estimate

import (
	"math"
	"slices"

	"github.com/psimesh/psimesh/observer/internal/moments"
	"github.com/psimesh/psimesh/proto/plan"
)

// detector looks for weights that change. Each block of rounds is estimated by
// itself, and a window of every length slides along behind the newest: a weight
// has changed if its mean within some window differs from its mean before. Blocks
// are merged as they age, so a strong change is dated finely and soon, a faint
// one coarsely and late, and memory grows with the logarithm of the rounds.
type detector struct {
	Spans   []span
	Blocks  int
	Scatter scatter
	// Past holds each pair's finished segments, and Since the start of its present one.
	Past  [][]segment
	Since []int
}

// span is 2^Level neighbouring blocks, with the evidence for each pair.
type span struct {
	From, Level int
	Pairs       []evidence
}

// evidence sums estimates, each weighted by its precision.
type evidence struct{ Precision, Weighted float64 }

func (e evidence) plus(f evidence) evidence {
	return evidence{e.Precision + f.Precision, e.Weighted + f.Weighted}
}

func (e evidence) mean() float64 { return e.Weighted / e.Precision }

// distance returns the square of the deviate of the difference between two means.
func (e evidence) distance(f evidence) float64 {
	step := e.mean() - f.mean()
	return step * step / (1/e.Precision + 1/f.Precision)
}

// segment is a time in which a weight stayed the same.
type segment struct {
	From     int
	Evidence evidence
}

const (
	maxDetectorTaps = 100
	spansPerLevel   = 8
	maxSegments     = 64
)

// windowRounds returns the length of a block: long enough for an estimate of its
// own, and for that to cost little beside gathering the moments.
func windowRounds(o plan.Observer, l layout) int {
	if o.Window > 0 {
		return o.Window
	}
	samples := 8 * l.Variables()
	if l.Trend {
		samples *= 12
	}
	return roundUp(max(20*float64(l.Lags), float64(samples)/float64(l.Groups*l.Lanes)))
}

// The links of asynchronous agents are used by chance, and would seem to come and go.
func (t *Tomograph) detectsChanges() bool {
	return len(t.heard) <= maxDetectorTaps && !t.taps.Asynchronous
}

// detectInBlock estimates the block that began at blockFrom, and shows it to w.
func (t *Tomograph) detectInBlock(w *detector, block *moments.Sums) {
	if !t.detectsChanges() || 2*block.Rounds() < t.window {
		return
	}
	v, _ := t.short.view(gather([]pool{{t.present, block}}, t.present), t.taps.Directed)
	if v == nil {
		return
	}
	pairs := (&fitInput{Observer: t.taps, views: []*view{v}}).estimate(t.chosen.name, t.chosen.fit).Pairs
	newest := span{From: t.blockFrom}
	for _, p := range pairs {
		if t.taps.Directed {
			newest.Pairs = append(newest.Pairs, weigh(p))
		} else if p.From < p.To {
			e := weigh(p)
			if t.chosen.ordered {
				e = e.plus(weigh(pairs[PairIndex(len(t.heard), p.To, p.From)]))
			}
			newest.Pairs = append(newest.Pairs, e)
		}
	}
	if len(w.Spans) > 0 {
		for pair, e := range newest.Pairs {
			w.Scatter.add(w.Spans[len(w.Spans)-1].Pairs[pair], e)
		}
	}
	w.add(newest, t.taps.Level, t.inflation(w))
}

// inflation is 1 for blocks of weights, whose norms are not normal.
func (t *Tomograph) inflation(w *detector) float64 {
	if t.short.starts[len(t.heard)] > len(t.heard) {
		return 1
	}
	return w.Scatter.inflation()
}

func weigh(p Pair) evidence {
	if p.Samples == 0 {
		return evidence{}
	}
	weight := p.Weight
	if p.Block != nil {
		// Noise alone gives a block a norm, which is taken off here.
		weight *= math.Sqrt(max(0, 1-squares(p.BlockErrors)/squares(p.Block)))
	}
	precision := 1 / (p.StdError * p.StdError)
	return evidence{precision, precision * weight}
}

func (w *detector) clone() detector {
	c := detector{Spans: slices.Clone(w.Spans), Blocks: w.Blocks, Scatter: w.Scatter, Past: slices.Clone(w.Past), Since: slices.Clone(w.Since)}
	for i, past := range c.Past {
		c.Past[i] = slices.Clone(past)
	}
	return c
}

func (w *detector) add(newest span, level, inflation float64) {
	if w.Blocks == 0 {
		w.Past = make([][]segment, len(newest.Pairs))
		w.Since = make([]int, len(newest.Pairs))
	}
	w.Spans = append(w.Spans, newest)
	w.Blocks++
	// The level is shared among pairs, windows and, as 1/(k(k+1)), all blocks to come.
	k := float64(w.Blocks)
	criticalZ := math.Sqrt(inflation) * critical(level/float64(len(newest.Pairs)*len(w.Spans))/(k*(k+1)))
	after := make([]evidence, len(w.Spans)+1)
	for pair := range newest.Pairs {
		w.scan(pair, criticalZ, after)
	}
	w.age()
}

// present returns the spans of a pair's present segment.
func (w *detector) present(pair int) []span {
	first, _ := slices.BinarySearchFunc(w.Spans, w.Since[pair], func(s span, round int) int { return s.From - round })
	return w.Spans[first:]
}

// scan ends a pair's segment where its weights before and after differ most, if they differ enough.
func (w *detector) scan(pair int, criticalZ float64, after []evidence) {
	spans := w.present(pair)
	after[len(spans)] = evidence{}
	for i, s := range slices.Backward(spans) {
		after[i] = after[i+1].plus(s.Pairs[pair])
	}
	var before, ended evidence
	cut, best := 0, criticalZ*criticalZ
	for i, s := range spans {
		if before.Precision > 0 && s.Pairs[pair].Precision > 0 {
			if z2 := before.distance(after[i]); z2 > best {
				cut = i
				best = z2
				ended = before
			}
		}
		before = before.plus(s.Pairs[pair])
	}
	if cut == 0 {
		return
	}
	past := append(w.Past[pair], segment{w.Since[pair], ended})
	w.Past[pair] = past[max(0, len(past)-maxSegments):]
	w.Since[pair] = spans[cut].From
}

// age merges the two oldest spans of each level that has too many.
func (w *detector) age() {
	for level := 0; ; level++ {
		first := slices.IndexFunc(w.Spans, func(s span) bool { return s.Level == level })
		if last := first + 2*spansPerLevel; first < 0 || last >= len(w.Spans) || w.Spans[last].Level != level {
			return
		}
		older, newer := w.Spans[first], w.Spans[first+1]
		merged := span{From: older.From, Level: level + 1, Pairs: slices.Clone(older.Pairs)}
		for pair, e := range newer.Pairs {
			merged.Pairs[pair] = merged.Pairs[pair].plus(e)
		}
		w.Spans = slices.Replace(w.Spans, first, first+2, merged)
	}
}
