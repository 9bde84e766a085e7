package schedule

import (
	"cmp"
	"math"
	"slices"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/internal/curve"
)

// Phases is the error around a fault. Before, During and After each average the
// last fifth of their phase, as msd_db does of the run. The phases before and
// after reach as far as no other fault starts or ends. A value that does not apply is nil.
type Phases struct {
	Before *float64 `json:"before_db,omitempty"`
	During *float64 `json:"during_db,omitempty"`
	After  *float64 `json:"after_db,omitempty"`
	Peak   *float64 `json:"peak_db,omitempty"` // during or after
	// Cost is During less the level without the fault, where the run shows that level.
	Cost *float64 `json:"cost_db,omitempty"`

	// Recovery is how many rounds the error stayed more than 1 dB above its level
	// before: from the fault's end or, for a lasting outage or jump, its start.
	// Without a level before, the level is that after.
	Recovery  *int  `json:"recovery_rounds,omitempty"`
	Recovered *bool `json:"recovered,omitempty"`
}

var recoveryMargin = math.Pow(10, 0.1)

// shortestLevel is the fewest rounds that can show a level.
const shortestLevel = 20

func (s *Schedule) phases(e *entry, c curve.Curve) (p Phases) {
	last := c.Rounds()
	if e.To < e.From || e.From > last {
		return p
	}
	end := min(e.To, last)
	if e.timetable.intermittent() {
		stretches := e.stretches(e.From, end)
		if stretches == nil {
			return p
		}
		end = stretches[len(stretches)-1][1]
	}
	begin, horizon := s.quietSpan(e.From, end, last)
	before := s.steadyError(c, begin, e.From-1)
	during := s.during(e, c, end)
	after := s.steadyError(c, end+1, horizon)
	p.Before, p.During = decibels(before), decibels(during)
	if e.timetable.intermittent() && e.To > last { // it will be back, so there is no after
		p.Cost, p.Peak = decibels(during/s.baseline(e, c, last)), decibels(s.peak(c, e.From, last, during))
		return p
	}
	p.After = decibels(after)

	p.Cost = decibels(during / s.baseline(e, c, end))
	level, origin := s.recoveryLevel(e, c, end), end+1
	drift, drifts := e.applied.(fault.Drifter)
	isJump := drifts && drift.Distance(e.From+1) == 0
	isLastingOutage := end == last && is[fault.Outage](e) && !is[fault.Restless](e) && !e.timetable.intermittent()
	if isJump || isLastingOutage {
		origin = e.From
	}
	recovered := false
	for _, point := range c {
		msd := s.pickError(point.MSD, point.MSDTarget)
		// A lasting fault may take a while to show, so a low start is no recovery.
		if !recovered && point.Round >= origin && msd <= recoveryMargin*level && (origin > end || during <= recoveryMargin*level) {
			recovered = true
			p.Recovery = new(max(point.Round-point.Rounds+1-origin, 0))
		}
	}
	p.Peak = decibels(s.peak(c, e.From, horizon, during))
	if origin <= last && !math.IsNaN(level) {
		p.Recovered = &recovered
	}
	return p
}

// during averages the rounds in which e acts, of the last fifth of those from its first to end.
func (s *Schedule) during(e *entry, c curve.Curve, end int) float64 {
	if !e.timetable.intermittent() {
		return s.steadyError(c, e.From, end)
	}
	sum, rounds := 0.0, 0.0
	for _, stretch := range e.stretches(lastFifth(e.From, end), end) {
		if msd := s.pickError(c.Mean(stretch[0], stretch[1])); !math.IsNaN(msd) {
			length := float64(stretch[1] - stretch[0] + 1)
			sum += msd * length
			rounds += length
		}
	}
	return sum / rounds
}

// baseline returns the error without e, which acts until end. It is NaN unless a level
// phase next to e differs from e's last fifth only by e and the faults that go with it.
func (s *Schedule) baseline(e *entry, c curve.Curve, end int) float64 {
	begin, horizon := s.quietSpan(e.From, end, c.Rounds())
	fifth := lastFifth(e.From, end)
	if s.anyOther(e, func(o *entry) bool {
		return o.timetable.intermittent() && o.From <= horizon && o.To >= begin && !o.within(e.From, fifth-1)
	}) {
		return math.NaN() // it may have come and gone in one phase more than in another
	}
	unlikeBefore := s.anyOther(e, func(o *entry) bool {
		return o.From != e.From && (o.spans(fifth) != o.spans(begin) || o.spans(end) != o.spans(begin) || o.within(fifth, end))
	})
	if !unlikeBefore && s.levelAt(c, begin, e.From-1) {
		return s.steadyError(c, begin, e.From-1)
	}
	unlikeAfter := s.anyOther(e, func(o *entry) bool {
		return o.To != e.To && (o.spans(fifth) != o.spans(horizon) || o.spans(end) != o.spans(horizon) || o.within(fifth, end))
	})
	// Without a level before, an error that still falls is left over from something earlier.
	shown := s.levelAt(c, e.From, end) || s.trend(c, e.From, end) == curve.Rising
	if !unlikeAfter && shown && s.levelAt(c, end+1, horizon) {
		return s.steadyError(c, end+1, horizon)
	}
	return math.NaN()
}

// recoveryLevel returns the error to come back to after e, or NaN if the run does not show it.
func (s *Schedule) recoveryLevel(e *entry, c curve.Curve, end int) float64 {
	last := c.Rounds()
	begin, _ := s.quietSpan(e.From, end, last)
	// An error that was still falling is no level to come back to, nor is one that a bygone fault raised.
	raised := s.anyOther(e, func(o *entry) bool { return o.spans(begin) && o.To < last })
	if e.From > shortestLevel && begin < e.From && !raised && s.trend(c, begin, e.From-1) != curve.Falling {
		return s.steadyError(c, begin, e.From-1)
	}
	// The level after may show only once other faults have ended too.
	for from := end + 1; from <= last; {
		_, to := s.quietSpan(from, from-1, last)
		if s.levelAt(c, from, to) {
			return s.steadyError(c, from, to)
		}
		from = to + 1
		if s.anyOther(e, func(o *entry) bool { return o.From == from }) {
			break
		}
	}
	return math.NaN()
}

// anyOther reports whether a test holds for some fault but e, of those that are not disabled.
func (s *Schedule) anyOther(e *entry, test func(*entry) bool) bool {
	return slices.ContainsFunc(s.entries, func(o *entry) bool { return o != e && o.From <= o.To && test(o) })
}

func (e *entry) within(from, to int) bool { return from <= e.From && e.To <= to }

// worst keeps, of each figure, the one that shows the most harm.
func (p *Phases) worst(other Phases) {
	p.During = greater(p.During, other.During)
	p.Peak = greater(p.Peak, other.Peak)
	p.Cost = greater(p.Cost, other.Cost)
	p.Recovery = greater(p.Recovery, other.Recovery)
	if other.Recovered != nil && (p.Recovered == nil || *p.Recovered) {
		p.Recovered = other.Recovered
	}
	if p.Recovered != nil && !*p.Recovered {
		p.Recovery = nil
	}
}

func greater[T cmp.Ordered](a, b *T) *T {
	if a == nil || b != nil && *b > *a {
		return b
	}
	return a
}

// quietSpan returns how far the rounds before from, and those after to, go without a
// fault starting or ending.
func (s *Schedule) quietSpan(from, to, last int) (begin, horizon int) {
	begin, horizon = 1, last
	for _, e := range s.entries {
		if e.To < e.From {
			continue
		}
		for _, change := range []int{e.From, min(e.To, last) + 1} {
			if change < from {
				begin = max(begin, change)
			} else if change > to+1 {
				horizon = min(horizon, change-1)
			}
		}
	}
	return begin, horizon
}
