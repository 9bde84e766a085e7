package search

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// The verdicts.
const (
	Found       = "found"
	AlwaysHolds = "always-holds"
	AlwaysFails = "always-fails"
	// Unbracketed says that some seeds have a threshold within the range, and too many have not.
	Unbracketed = "unbracketed"
	NotMonotone = "not-monotone"
)

// Result is a whole search.
type Result struct {
	Scenario string     `json:"scenario"`
	Key      string     `json:"key"`
	Between  [2]float64 `json:"between"`
	Unit     string     `json:"unit,omitempty"`
	Runs     int        `json:"runs"`
	Answers  []Answer   `json:"answers"` // one for each case and swept value
	Folder   string     `json:"-"`
	Scale    Scale      `json:"-"`
}

// Answer is what the seeds of one setting show.
type Answer struct {
	Setting string `json:"setting,omitempty"`
	Verdict string `json:"verdict"`
	// Fails is above or below: on which side of the threshold runs fail.
	Fails string `json:"fails,omitempty"`
	// Threshold is the median over seeds. With whole numbers it is the first that fails.
	Threshold *float64 `json:"threshold,omitempty"`
	// Interval holds the median of all seeds, with the probability Confidence. One seed gives none.
	Interval   *[2]float64 `json:"interval,omitempty"`
	Confidence float64     `json:"confidence,omitempty"`
	// Failure is how a run just past the threshold fails, or else any run.
	Failure string `json:"failure,omitempty"`
	// Unsettled counts the seeds whose last run to hold had not settled.
	Unsettled int    `json:"unsettled,omitempty"`
	Seeds     []Seed `json:"seeds"`
}

// Seed is one seed's search.
type Seed struct {
	Seed uint64 `json:"seed"`
	// Bracket is the two values on either side of its threshold, if it has just one.
	Bracket *[2]float64 `json:"bracket,omitempty"`
	Probes  Series      `json:"runs"`
}

// Conclude judges the seeds of one setting.
func Conclude(scale Scale, setting string, seeds []Seed) Answer {
	a := Answer{Setting: setting, Seeds: seeds}
	holding, failing := 0, 0 // throughout
	for i := range seeds {
		s := seeds[i].Probes
		switch changes := s.changes(); {
		case len(changes) > 1:
			a.Verdict = NotMonotone
		case len(changes) == 1:
			a.addBracket(&seeds[i], s[changes[0]-1], s[changes[0]])
		case s[0].holds():
			holding++
		default:
			failing++
			a.Failure = cmp.Or(a.Failure, s[0].Failure)
		}
	}
	switch {
	case a.Verdict == NotMonotone:
		a.Fails = ""
	case holding == len(seeds):
		a.Verdict = AlwaysHolds
	case failing == len(seeds):
		a.Verdict = AlwaysFails
	case a.Fails == "below":
		a.locate(scale, holding, failing)
	default:
		a.locate(scale, failing, holding)
	}
	return a
}

func (a *Answer) addBracket(seed *Seed, low, high *Probe) {
	seed.Bracket = &[2]float64{low.Value, high.Value}
	held, failed, side := low, high, "above"
	if high.holds() {
		held, failed = high, low
		side = "below"
	}
	if a.Fails == "" {
		a.Fails, a.Failure = side, failed.Failure
	}
	if a.Fails != side {
		a.Verdict = NotMonotone
	}
	if held.Unsettled {
		a.Unsettled++
	}
}

// locate finds the median, given how many seeds have their threshold below the range, and how many above.
func (a *Answer) locate(scale Scale, below, above int) {
	var lows, highs []float64
	for _, seed := range a.Seeds {
		if b := seed.Bracket; b != nil {
			lows = append(lows, b[0])
			highs = append(highs, b[1])
		}
	}
	switch {
	case scale.Whole && a.Fails == "above":
		lows = highs
	case scale.Whole:
		highs = lows
	}
	ordered := func(values []float64) []float64 {
		return slices.Concat(slices.Repeat([]float64{math.Inf(-1)}, below), slices.Sorted(slices.Values(values)), slices.Repeat([]float64{math.Inf(1)}, above))
	}
	lows, highs = ordered(lows), ordered(highs)
	n := len(a.Seeds)
	skipped, confidence := medianInterval(n)
	interval := [2]float64{lows[skipped], highs[n-1-skipped]}
	if math.IsInf(interval[0], 0) || math.IsInf(interval[1], 0) {
		a.Verdict = Unbracketed
		return
	}
	a.Verdict = Found
	a.Threshold = new(scale.between(lows[(n-1)/2], highs[n/2], 0.5))
	if n > 1 {
		a.Interval, a.Confidence = &interval, confidence
	}
}

// medianInterval returns how many of n ordered values to leave out at each end, so that
// the rest span the median with a probability of 95% or, for few values, as much as can be had.
func medianInterval(n int) (skipped int, confidence float64) {
	covers := func(skipped int) float64 { return 1 - 2*distuv.Binomial{N: float64(n), P: 0.5}.CDF(float64(skipped)) }
	for covers(skipped+1) >= 0.95 {
		skipped++
	}
	return skipped, covers(skipped)
}
