package estimate

import (
	"fmt"
	"math"

	"github.com/psimesh/psimesh/proto/plan"
)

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
		e.markInconclusive("the faults changed after the observer began, so it did not check all that it assumed: " + ranking)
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
	criticalZ, typical := q.criticalZ(), median(t.linked)
	excess := excessSuspects(t.quiet, orders)
	raise := func(times float64) int { return roundUp(float64(t.samples) * times * times) }
	switch {
	case f.broken != "":
		e.markInconclusive(f.broken)
	case !q.known():
		e.markInconclusive("no estimator models how these agents learn, so no assumption can be checked: " + ranking)
	case len(t.linked) > 0 && median(t.margins) < comfortable:
		e.markInconclusive(q.biasSource() + " could explain weights as large as these: " + ranking + q.remedy())
	case t.disputed > 0:
		e.markInconclusive("the test cannot confirm the class of every pair: " + ranking)
		// The weakest of many links lies about four deviations below the median.
		if times := (criticalZ + 4) / typical; times > 1 && times < 30 {
			e.Reason = "too few samples: " + e.Reason
			e.SamplesNeeded = raise(1.1 * times)
		}
	case excess > 0.2*float64(len(t.linked)/orders):
		e.markInconclusive(fmt.Sprintf("too few samples: about %.0f more pairs seem linked than the test can confirm", excess))
		e.SamplesNeeded = raise((criticalZ + 2*comfortable) / critical(suspectChance))
	case len(t.linked) == 0:
		e.markInconclusive(fmt.Sprintf("no link among the taps: either there is none, or its weight is below about %.2g", e.Resolution))
	case typical < criticalZ+comfortable:
		e.markInconclusive("too few samples: the links found barely pass the test, so others may have failed it")
		e.SamplesNeeded = raise(2 * criticalZ / typical)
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
		if pValue(z) < suspectChance {
			excess += 1 / float64(orders)
		}
	}
	if excess < 2+4*math.Sqrt(byChance) {
		return 0
	}
	return excess
}
