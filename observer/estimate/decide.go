package estimate

import (
	"fmt"
	"math"
	"slices"

	"github.com/psimesh/psimesh/proto/plan"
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
func (t *test) require(held bool, otherwise string) {
	if !held && t.broken == "" {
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

// bar returns the deviate that a link must pass, by Bonferroni's bound over all pairs.
func (q *fitInput) bar() float64 {
	pairs := len(q.Names) * (len(q.Names) - 1)
	if !q.Directed {
		pairs /= 2
	}
	return critical(q.Level / float64(pairs))
}

const (
	ranking = "the links are a best guess, and the scores a ranking"
	// Links are seldom missed once the median one is so many deviations above the bar, and so many times its allowance.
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
	bar := q.bar()
	allowance := f.guardedAllowance(q)
	raw, net := f.deviates(q, nil), f.deviates(q, allowance)
	var t tally
	for i := range e.Pairs {
		p := &e.Pairs[i]
		confirmed, guessed := net[i] > bar, f.guess != nil && f.guess[i]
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
	e.Resolution = f.resolution(e.Pairs, allowance, bar)
	t.judge(&e, f, q)
	e.Reason += f.scope
	return e
}

// resolution returns the largest weight that the estimate, error and allowance of any unlinked pair leave possible.
func (t *test) resolution(reported []Pair, allowance []float64, bar float64) (largest float64) {
	for i, p := range t.tested {
		if reported[i].Linked || p.Samples == 0 {
			continue
		}
		possible := math.Abs(p.Weight) + bar*p.StdError
		if allowance != nil {
			possible += allowance[i]
		}
		largest = max(largest, possible)
	}
	return min(largest, math.MaxFloat32)
}

// Reconsider withdraws a conclusive verdict if the observer was told less than is now
// known of the faults, in a way that its estimator depends on.
func (e *Estimate) Reconsider(told, now plan.Observer) {
	misled := now.LeastDelay != told.LeastDelay || now.MostDelay != told.MostDelay ||
		now.Memory && !told.Memory || now.SharedNoise && !told.SharedNoise
	// A step is an agent's own whatever else goes wrong.
	if e.Estimator != innovationName {
		misled = misled || now.Disturbed && !told.Disturbed || now.LongestStall > told.LongestStall
	}
	if misled && e.Verdict == Conclusive {
		e.doubt("the faults changed after the observer began, so it did not check all that it assumed: " + ranking)
	}
}

// tally sums up how the pairs fared in a test. It counts ordered pairs.
type tally struct {
	samples int
	// linked and quiet hold the deviates of the pairs that were linked, and of the others.
	linked, quiet []float64
	// margins holds how many times its allowance each link's weight is.
	margins []float64
	// disputed counts the pairs on which the test and the report differ.
	disputed int
}

func (t *tally) add(f *testedEstimate, pair int, deviate float64, linked, confirmed bool) {
	p, allowance := f.tested[pair], 0.0
	if f.allowance != nil {
		allowance = f.allowance[pair]
	}
	t.samples = max(t.samples, p.Samples)
	if linked != confirmed {
		t.disputed++
	}
	if !linked {
		t.quiet = append(t.quiet, deviate)
		return
	}
	t.linked = append(t.linked, deviate)
	t.margins = append(t.margins, math.Abs(p.Weight)/max(allowance, math.SmallestNonzeroFloat32))
}

func (t *tally) judge(e *Estimate, f *testedEstimate, q *fitInput) {
	orders := 2
	if q.Directed {
		orders = 1
	}
	bar, typical := q.bar(), median(t.linked)
	excess := excessSuspects(t.quiet, orders)
	raise := func(times float64) int { return roughly(float64(t.samples) * times * times) }
	switch {
	case f.broken != "":
		e.doubt(f.broken)
	case !q.known():
		e.doubt("no estimator models how these agents learn, so no assumption can be checked: " + ranking)
	case len(t.linked) > 0 && median(t.margins) < comfortable:
		e.doubt(q.culprit() + " could explain weights as large as these: " + ranking + q.remedy())
	case t.disputed > 0:
		e.doubt("the test cannot confirm the class of every pair: " + ranking)
		// The weakest of many links lies about four deviations below the median.
		if times := (bar + 4) / typical; times > 1 && times < 30 {
			e.Reason = "too few samples: " + e.Reason
			e.SamplesNeeded = raise(1.1 * times)
		}
	case excess > 0.2*float64(len(t.linked)/orders):
		e.doubt(fmt.Sprintf("too few samples: about %.0f more pairs seem linked than the test can confirm", excess))
		e.SamplesNeeded = raise((bar + 2*comfortable) / critical(suspectChance))
	case len(t.linked) == 0:
		e.doubt(fmt.Sprintf("no link among the taps: either there is none, or its weight is below about %.2g", e.Resolution))
	case typical < bar+comfortable:
		e.doubt("too few samples: the links found barely pass the test, so others may have failed it")
		e.SamplesNeeded = raise(2 * bar / typical)
	default:
		e.Verdict = Conclusive
		e.Reason = fmt.Sprintf("the chance of any false link is %g", q.Level)
		if len(t.quiet) > 0 {
			e.Reason += fmt.Sprintf("; a weight below about %.2g could be missed", e.Resolution)
		}
	}
}

// excessSuspects returns how many more pairs are suspect than noise would make
// so, or 0 if chance explains them. Each pair has so many of the deviates.
func excessSuspects(deviates []float64, orders int) float64 {
	byChance := suspectChance * float64(len(deviates)/orders)
	excess := -byChance
	for _, z := range deviates {
		if tail(z) < suspectChance {
			excess += 1 / float64(orders)
		}
	}
	if excess < 2+4*math.Sqrt(byChance) {
		return 0
	}
	return excess
}

// larger joins two orders that hold one and the same estimate.
func larger(a, b Pair) float64 { return max(a.Z, b.Z) }

// apart joins two orders that were estimated independently.
func apart(a, b Pair) float64 { return either(a.Z, b.Z) }

// alike is like apart, but stakes nine tenths of the level on their weights being
// equal, as most rules make them. Then their weighted mean is the sharpest test.
func alike(a, b Pair) float64 {
	if a.Block != nil || a.Samples == 0 || b.Samples == 0 {
		return apart(a, b)
	}
	mean := (math.Copysign(a.Z, a.Weight)/a.StdError + math.Copysign(b.Z, b.Weight)/b.StdError) / math.Hypot(1/a.StdError, 1/b.StdError)
	return max(oneOf(math.Abs(mean), 1/0.9), oneOf(apart(a, b), 1/0.1))
}

// known lists the pairs that have an estimate, in both orders or in one.
func known(e *Estimate, ordered bool) []Pair {
	return slices.DeleteFunc(slices.Clone(e.Pairs), func(p Pair) bool { return p.Samples == 0 || !ordered && p.From > p.To })
}

// median is 0 for no values.
func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	return quantile(slices.Sorted(slices.Values(values)), 0.5)
}

// roughly rounds up to two significant digits.
func roughly(x float64) int {
	x = min(x, 1e15)
	unit := math.Pow(10, max(0, math.Floor(math.Log10(x))-1))
	return int(math.Ceil(x/unit) * unit)
}
