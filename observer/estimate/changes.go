package estimate

import (
	"math"
	"slices"
)

// linkChanges lists the changes of weight that amount to a link appearing or vanishing.
func (t *Tomograph) linkChanges(w *detector, r *Result) (changes []Change) {
	if w.Blocks == 0 {
		return nil
	}
	// Heavy-tailed noise can make a block's weight seem sure, but seldom as large as a link's.
	links := slices.DeleteFunc(slices.Clone(r.Pairs), func(p Pair) bool { return !p.Linked })
	unlinked, least := 0.0, median(convert(links, func(p Pair) float64 { return math.Abs(p.Weight) }))/4
	// Hidden agents can lift the weight of every unlinked pair.
	if t.chosen.biased && !t.taps.Complete {
		unlinked, least = w.classes()
	}
	pair := 0
	for _, p := range r.Pairs {
		if !r.Directed && p.From > p.To {
			continue
		}
		last := segment{From: w.Since[pair]}
		for _, s := range w.present(pair) {
			last.Evidence = last.Evidence.plus(s.Pairs[pair])
		}
		for _, c := range transitions(t.lasting(append(w.Past[pair], last)), unlinked, least, t.inflation(w)) {
			c.From, c.To = p.From, p.To
			changes = append(changes, c)
		}
		pair++
	}
	return changes
}

// classes returns the weight of an unlinked pair, and how far from it a link must be, over all the blocks.
func (w *detector) classes() (unlinked, least float64) {
	var weights []float64
	for pair := range w.Since {
		var total evidence
		for _, s := range w.Spans {
			total = total.plus(s.Pairs[pair])
		}
		if total.Precision > 0 {
			weights = append(weights, total.mean())
		}
	}
	if len(weights) < minClassified {
		return 0, 0
	}
	s := twoMeans(weights)
	// With signed weights, the class nearer to zero is the unlinked one.
	if math.Abs(s.upper.mean) < math.Abs(s.lower.mean) {
		return s.upper.mean, s.gap() / 2
	}
	return s.lower.mean, s.gap() / 2
}

// lasting leaves out the segments of a single block, which one outlier can make, and those that a jump of the target can.
func (t *Tomograph) lasting(segments []segment) (kept []segment) {
	for i, s := range segments {
		end := t.last + 1
		if i+1 < len(segments) {
			end = segments[i+1].From
		}
		// A jump lends weight for a while, and takes none away for good.
		fell := end > t.last && len(kept) > 0 && math.Abs(s.Evidence.mean()) < math.Abs(kept[len(kept)-1].Evidence.mean())
		if s.Evidence.Precision > 0 && (i == 0 || end-s.From > t.window) && (fell || !t.withinJump(s.From, end)) {
			kept = append(kept, s)
		}
	}
	return kept
}

// withinJump reports whether some rounds all lie in the wake of a jump of the target. All agents
// then step alike, so that a hidden neighbour's step passes for a tap's.
func (t *Tomograph) withinJump(from, end int) bool {
	// A segment is dated to about a window, and a wake of unknown length is given some more.
	const leastWindows = 8
	wake := max(t.taps.SettleRounds, leastWindows*t.window)
	return slices.ContainsFunc(t.taps.Jumps, func(jump int) bool { return from >= jump-2*t.window && end <= jump+wake+t.window })
}

// transitions finds where a weight rose from, or fell to, a small part of itself.
func transitions(segments []segment, unlinked, least, inflation float64) (changes []Change) {
	const smallPart, sure = 0.25, 5
	size := func(s segment) float64 { return math.Abs(s.Evidence.mean() - unlinked) }
	peak := 0.0
	for _, s := range segments {
		if size(s) > least && size(s)*math.Sqrt(s.Evidence.Precision/inflation) > sure {
			peak = max(peak, size(s))
		}
	}
	on := func(s segment) bool { return size(s) >= smallPart*peak }
	for i := 1; i < len(segments); i++ {
		before, after := segments[i-1], segments[i]
		if on(before) == on(after) {
			continue
		}
		c := Change{Kind: Vanished, Round: after.From, Before: before.Evidence.mean(), After: after.Evidence.mean()}
		if on(after) {
			c.Kind = Appeared
		}
		changes = append(changes, c)
	}
	return changes
}
