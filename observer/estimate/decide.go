package estimate

import (
	"math"
	"slices"
)

// testedEstimate is what an estimator hands to decide, which alone gives verdicts.
type testedEstimate struct {
	Estimate
	test
	// guess marks the pairs that seem linked, whether or not the test can confirm them. It may be nil.
	guess []bool
	// guessOnly reports the guess as it is, without adding what the test confirms.
	guessOnly bool
	// ranked says that the pairs have their scores. Otherwise the test's deviates rank them.
	ranked bool
	// scope is added to the reason, to say what was looked at.
	scope string
}

// test is the evidence that links are judged by, in the order of Pairs.
type test struct {
	// tested holds estimates whose deviates are standard normal where there is no link and no bias.
	tested []Pair
	// allowance is how much of each weight may be bias. It may be nil.
	allowance []float64
	// join gives one deviate for both orders of a pair.
	join func(a, b Pair) float64
	// broken names the first of the test's assumptions that failed.
	broken string
}

func newTestedEstimate(e Estimate, join func(a, b Pair) float64) *testedEstimate {
	return &testedEstimate{Estimate: e, test: test{tested: e.Pairs, join: join}}
}

// require records an assumption that was checked, with what to say if it failed.
func (t *test) require(holds bool, otherwise string) {
	if !holds && t.broken == "" {
		t.broken = otherwise
	}
}

// allow raises the share of a pair's weight that may be bias.
func (t *test) allow(pair int, bias float64) {
	if bias == 0 {
		return
	}
	if t.allowance == nil {
		t.allowance = make([]float64, len(t.tested))
	}
	t.allowance[pair] += bias
}

// deviates returns one for each pair, from what its weight has above its allowance.
func (t *test) deviates(q *fitInput, allowance []float64) []float64 {
	pairs := slices.Clone(t.tested)
	for i, bias := range allowance {
		if size := math.Abs(pairs[i].Weight); bias < size {
			pairs[i].Z *= 1 - bias/size
		} else {
			pairs[i].Z = 0
		}
	}
	deviates := make([]float64, len(pairs))
	for i, p := range pairs {
		deviates[i] = p.Z
		if !q.Directed {
			deviates[i] = t.join(p, pairs[PairIndex(len(q.Names), p.To, p.From)])
		}
	}
	return deviates
}

// guardedAllowance raises the allowance of each weight that the other order of its pair does not bear out.
// An allowance is only an estimate of the bias. A link of an undirected network shows in
// both orders, whereas a bias comes from the sender's noise, and mostly shows in one.
func (t *test) guardedAllowance(q *fitInput) []float64 {
	// Recorded series may be coupled one way, even where the direction is not asked for.
	if q.Directed || q.Recorded {
		return t.allowance
	}
	const unsupported = 2
	guarded := slices.Clone(t.allowance)
	for i := range guarded {
		p := t.tested[i]
		back := t.tested[PairIndex(len(q.Names), p.To, p.From)]
		if back.Z < critical(q.Level) || back.Weight*p.Weight < 0 {
			guarded[i] *= unsupported
		}
	}
	return guarded
}

// criticalZ returns the deviate that a link must pass, by Bonferroni's bound over all pairs.
func (q *fitInput) criticalZ() float64 {
	pairs := len(q.Names) * (len(q.Names) - 1)
	if !q.Directed {
		pairs /= 2
	}
	return critical(q.Level / float64(pairs))
}

const (
	ranking = "the links are a best guess, and the scores a ranking"
	// Links are seldom missed once the median one is so many deviations above the critical value, and so many times its allowance.
	comfortable = 1.5
	// An unlinked pair is suspect if its chance is below this.
	suspectChance = 0.01
)

// decide links the pairs whose weights are too large for noise and bias together.
// The verdict is conclusive if the test's assumptions held, every link that is
// reported passed it, and it does not seem to have missed many.
func decide(f *testedEstimate, q *fitInput) Estimate {
	e := f.Estimate
	e.Pairs = slices.Clone(e.Pairs)
	criticalZ := q.criticalZ()
	allowance := f.guardedAllowance(q)
	raw, net := f.deviates(q, nil), f.deviates(q, allowance)
	var t tally
	for i := range e.Pairs {
		p := &e.Pairs[i]
		confirmed, guessed := net[i] > criticalZ, f.guess != nil && f.guess[i]
		p.Linked = p.Samples > 0 && (guessed || confirmed && !f.guessOnly)
		if !f.ranked {
			p.Score = raw[i]
		}
		if p.Samples > 0 {
			t.add(f, i, net[i], p.Linked, confirmed)
		}
	}
	if !f.ranked && !q.Directed && f.allowance == nil {
		rankUnlinked(&e, len(q.Names))
	}
	e.Resolution = f.resolution(e.Pairs, allowance, criticalZ)
	t.judge(&e, f, q)
	e.Reason += f.scope
	return e
}

// resolution returns the largest weight that the estimate, error and allowance of any unlinked pair leave possible.
func (t *test) resolution(reported []Pair, allowance []float64, criticalZ float64) (largest float64) {
	for i, p := range t.tested {
		if reported[i].Linked || p.Samples == 0 {
			continue
		}
		possible := math.Abs(p.Weight) + criticalZ*p.StdError
		if allowance != nil {
			possible += allowance[i]
		}
		largest = max(largest, possible)
	}
	return min(largest, math.MaxFloat32)
}

// known lists the pairs that have an estimate, in both orders or in one.
func known(e *Estimate, ordered bool) []Pair {
	return slices.DeleteFunc(slices.Clone(e.Pairs), func(p Pair) bool { return p.Samples == 0 || !ordered && p.From > p.To })
}

// roundUp rounds up to two significant digits.
func roundUp(x float64) int {
	x = min(x, 1e15)
	unit := math.Pow(10, max(0, math.Floor(math.Log10(x))-1))
	return int(math.Ceil(x/unit) * unit)
}
