package estimate

import (
	"slices"

	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/proto/plan"
)

// Tomograph estimates links from taps. Its memory depends on their number and
// only on the logarithm of the rounds. It is not safe for concurrent use.
type Tomograph struct {
	taps   plan.Observer
	chosen *estimator
	window int

	// start is the first round of this run of the system, and last the latest.
	// Both mean something only once offered, the rounds so far, is above 0.
	start, last, offered int
	restarted            bool
	runs                 int
	// present marks the taps that were heard in the last round.
	present []bool

	// The search for changes and the paper's estimate work from short. The
	// estimator may also need long, or rows; and stallFiller is set if agents stall.
	short, long *accumulator
	rows        *rowBatch
	stallFiller *stallFiller
	volatility  *volatility

	// blockFrom is the first round of short's block, and used counts the windows in its closed blocks.
	blockFrom, used int
	detector        detector
	tapChanges      []Change
	history         []Snapshot
	nextSnapshot    int // in samples

	heard                []bool
	centredPsi, centredW [][]float64
}

const (
	firstSnapshot = 500
	maxTapChanges = 1000
	// Squares of larger values could overflow once summed.
	maxEnergy = 1e200
)

// NewTomograph returns a tomograph that has seen nothing.
func NewTomograph(o plan.Observer) (*Tomograph, error) {
	if err := Check(o); err != nil {
		return nil, err
	}
	taps := len(o.Names)
	t := &Tomograph{
		taps: o, chosen: choose(o), nextSnapshot: firstSnapshot,
		present: slices.Repeat([]bool{true}, taps), heard: make([]bool, taps),
		centredPsi: make([][]float64, taps), centredW: make([][]float64, taps),
	}
	t.short = newAccumulator(t.chosen.layout(o))
	t.window = windowRounds(o, t.short.layout)
	if t.chosen.longLags > 0 {
		t.long = newAccumulator(newLayout(o, t.chosen.longLags, t.chosen.state, false))
	}
	if t.chosen.recorded {
		t.rows = newRowBatch(taps, o.Dims[0]*o.Trials, o.Lags)
		t.rows.stimulated = o.Recorded
	} else {
		t.volatility = newVolatility(taps)
	}
	if o.LongestStall > 0 {
		t.stallFiller = newStallFiller(taps)
	}
	return t, nil
}

func (t *Tomograph) accumulators() []*accumulator {
	if t.long == nil {
		return []*accumulator{t.short}
	}
	return []*accumulator{t.short, t.long}
}

// Add takes in one round: for each tap its ψ and, with state taps, its w, laid
// out as V[d*Trials+trial]. A tap is silent if its slice is nil or holds a value
// that is no number. Rounds must rise, but may have gaps; those before FromRound
// are ignored. The slices are not kept.
func (t *Tomograph) Add(round int, psi, w [][]float64) {
	if round < t.taps.FromRound || t.offered > 0 && round <= t.last {
		return
	}
	if !t.short.withW {
		w = psi
	}
	for tap := range t.heard {
		t.heard[tap] = true
	}
	t.markSilent(psi)
	if t.short.withW {
		t.markSilent(w)
	}
	if t.stallFiller != nil {
		psi, w = t.stallFiller.fill(round, t.taps.LongestStall, psi, w, t.heard)
	}
	t.arrive(round)
	t.short.add(round-t.start, psi, w, t.heard)
	if t.chosen.centred {
		centre(t.centredPsi, psi, t.heard, t.taps.Trials)
		centre(t.centredW, w, t.heard, t.taps.Trials)
		psi, w = t.centredPsi, t.centredW
	}
	if t.long != nil {
		t.long.add(round-t.start, psi, w, t.heard)
	}
	if t.rows != nil {
		t.rows.add(psi, t.heard)
	} else {
		t.volatility.add(psi, w, t.heard)
	}

	rounds := t.short.block.Rounds() + t.short.stream.Pending()
	samples := (t.used + rounds) * t.short.Groups * t.short.Lanes
	// A snapshot waits for the end of a batch, which it would otherwise have to fit twice.
	if samples >= t.nextSnapshot && (t.rows == nil || !t.rows.endsSoon()) {
		r := t.estimate(false)
		t.history = append(t.history, Snapshot{
			Samples: r.Samples, Round: round, Estimator: r.Estimator, Verdict: r.Verdict,
			Chosen: r.Outline(), Granger: r.Granger.Outline(),
		})
		t.nextSnapshot = 2 * samples
	}
	if rounds >= t.window {
		t.closeBlock(round + 1)
	}
}

// Restart says that the rounds to come are another run of the same system, with
// means and trends of their own. Their numbers must still rise.
func (t *Tomograph) Restart() {
	t.interrupt()
	t.closeBlocks(t.last + 1)
	for _, in := range t.accumulators() {
		in.restart()
	}
	if t.rows != nil {
		t.rows.restart()
	}
	t.restarted = true
}

// interrupt keeps the next round from being paired with earlier ones.
func (t *Tomograph) interrupt() {
	for _, in := range t.accumulators() {
		in.interrupt()
	}
	if t.volatility != nil {
		t.volatility.forget()
	}
}

// arrive notes a gap before the round, or a change in who is heard.
func (t *Tomograph) arrive(round int) {
	switch gap := round - t.last - 1; {
	case t.offered == 0 || t.restarted:
		t.start, t.blockFrom = round, round
		t.restarted = false
		t.runs++
	case gap > 0:
		t.interrupt()
		t.offered += gap
		if t.rows != nil {
			t.rows.skip(gap)
		}
	}
	t.last = round
	t.offered++
	if slices.Equal(t.heard, t.present) {
		return
	}
	t.interrupt()
	t.closeBlocks(round)
	for tap, heard := range t.heard {
		if heard != t.present[tap] && len(t.tapChanges) < maxTapChanges {
			kind := Silent
			if heard {
				kind = Returned
			}
			t.tapChanges = append(t.tapChanges, Change{Kind: kind, From: tap, To: tap, Round: round})
		}
	}
	copy(t.present, t.heard)
}

// markSilent takes from those heard the taps whose values are not there, or are no numbers.
func (t *Tomograph) markSilent(values [][]float64) {
	heard, trials := t.heard, t.taps.Trials
	for tap, dim := range t.taps.Dims {
		switch {
		case tap >= len(values) || len(values[tap]) != dim*trials:
			heard[tap] = false
		case dim*trials <= kernel.Groups:
			heard[tap] = heard[tap] && squares(values[tap]) < maxEnergy
		default:
			heard[tap] = heard[tap] && kernel.SquaredNorm(values[tap]) < maxEnergy
		}
	}
}

// closeBlock ends short's block before the given round, and shows it to the detector.
func (t *Tomograph) closeBlock(next int) {
	block := t.short.block
	t.short.stream.Drain(block)
	if block.Rounds() > 0 {
		t.detectInBlock(&t.detector, block)
		t.used += block.Rounds()
	}
	t.short.closeBlock(t.present)
	t.blockFrom = next
}

// closeBlocks ends long's block too.
func (t *Tomograph) closeBlocks(next int) {
	t.closeBlock(next)
	if t.long != nil {
		t.long.closeBlock(t.present)
	}
}
