package schedule

import (
	"cmp"
	"math"
	"time"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// timetable says when the parts of a fault act. A part acts in the rounds that
// begin within its window. Lengths are times, or else rounds on the clock inRounds.
//
// What acts in a round follows from when that round and earlier ones begin, so a
// clock whose rounds depend on the faults can ask as it goes.
type timetable struct {
	fromRound, toRound  int           // it acts in no round outside these
	notBefore, notAfter time.Duration // on the run's clock
	timed               bool

	length, period time.Duration // of each window; the period is 0 for one that does not repeat
	windows        int64
	turns          [][]*part // those of window i are at i modulo the length
	script         *script   // or else, what acts within each window
}

func newTimetable(w *fault.Window, turns [][]*part, rolling bool, script *script) (*timetable, error) {
	t := timetable{length: never, windows: 1, turns: turns, script: script}.within(w)
	if err := checkLengths(w, rolling, script); err != nil {
		return nil, err
	}
	t.timed = script != nil && script.timed || w.For != nil && w.For.Timed
	if w.For != nil {
		t.length = time.Duration(w.For.N)
	}
	switch {
	case w.Repeat != nil:
		t.period, t.windows = time.Duration(w.Repeat.N), math.MaxInt64
	case rolling:
		t.period = t.length
	}
	if rolling {
		t.windows = int64(len(turns))
	}
	if t.period > 0 {
		t.length = min(t.length, t.period)
		t.windows = cmp.Or(int64(w.Times), t.windows)
	}
	return t, nil
}

// within returns a copy that has the start and the last round of w.
func (t timetable) within(w *fault.Window) *timetable {
	t.fromRound = max(w.FromRound, 1)
	t.toRound = cmp.Or(w.ToRound, plan.Forever)
	t.notBefore = 0
	if w.Disabled {
		t.toRound = 0
	}
	if w.From != nil && w.From.Timed {
		t.notBefore = time.Duration(w.From.N)
	} else if w.From != nil {
		t.fromRound = max(t.fromRound, int(w.From.N))
	}
	t.notAfter = never
	if w.To != nil && w.To.Timed {
		t.notAfter = time.Duration(w.To.N)
	} else if w.To != nil {
		t.toRound = min(t.toRound, int(w.To.N))
	}
	return &t
}

func checkLengths(w *fault.Window, rolling bool, script *script) error {
	switch {
	case w.From != nil && w.To != nil && w.From.Timed == w.To.Timed && w.To.N < w.From.N:
		return section.Errorf("to", "the fault would end before it starts")
	case w.For == nil && rolling:
		return section.Errorf("rolling", "say how long each turn lasts, as in for: 2s")
	case w.Repeat == nil && w.Times > 0 && !rolling:
		return section.Errorf("times", "say how long after each start the next one is, as in repeat: 30s")
	case w.Repeat != nil && w.Repeat.N == 0:
		return section.Errorf("repeat", "must be above 0")
	case w.Repeat != nil && w.For == nil && script == nil:
		return section.Errorf("repeat", "say how long the fault lasts each time, as in for: 5s")
	case w.Repeat != nil && w.For != nil && w.Repeat.Timed != w.For.Timed:
		return section.Errorf("repeat", "give for and repeat alike, both as times or both in rounds; they are %v and %v", w.For, w.Repeat)
	case w.Repeat != nil && w.For != nil && w.Repeat.N < w.For.N:
		return section.Errorf("repeat", "it counts from one start to the next, so it must be at least the %v that the fault lasts", w.For)
	}
	if length := cmp.Or(w.For, w.Repeat); script != nil && length != nil && length.Timed != script.timed {
		return section.Errorf("file", "give for and repeat as the table gives its starts: as times, or in rounds")
	}
	return nil
}

// intermittent reports whether what acts may change between the first round and the last.
func (t *timetable) intermittent() bool { return t.period > 0 || t.script != nil }

// needsClock reports whether anything is given as a time.
func (t *timetable) needsClock() bool { return t.timed || t.notBefore > 0 || t.notAfter < never }

// begun reports whether the first window has opened by a round.
func (t *timetable) begun(clock Clock, round int) bool {
	return round >= t.fromRound && (t.notBefore == 0 || clock.Start(round) >= t.notBefore)
}

// axis returns the clock that lengths are on, and when the first window opens on it.
func (t *timetable) axis(clock Clock) (Clock, time.Duration) {
	switch {
	case t.timed:
		return clock, max(t.notBefore, clock.Start(t.fromRound))
	case t.notBefore > 0:
		return inRounds, inRounds.Start(max(t.fromRound, clock.Round(t.notBefore)))
	}
	return inRounds, inRounds.Start(t.fromRound)
}

// locate returns the latest window to have opened, and how long ago that was.
func (t *timetable) locate(sinceFirst time.Duration) (window int64, since time.Duration) {
	if t.period > 0 {
		window = min(int64(sinceFirst/t.period), t.windows-1)
	}
	return window, sinceFirst - multiplyCapped(window, t.period)
}

// at returns the parts that act in a round. The list is read-only.
func (t *timetable) at(clock Clock, round int) []*part {
	if round > t.toRound || !t.begun(clock, round) || t.notAfter < never && clock.Start(round) >= t.notAfter {
		return nil
	}
	axis, origin := t.axis(clock)
	switch window, since := t.locate(axis.Start(round) - origin); {
	case since >= t.length:
		return nil
	case t.script != nil:
		return t.script.at(since)
	default:
		return t.turns[window%int64(len(t.turns))]
	}
}

// first returns the round in which the first window opens.
func (t *timetable) first(clock Clock) int {
	if t.notBefore == 0 {
		return t.fromRound
	}
	return max(t.fromRound, clock.Round(t.notBefore))
}

// after returns the next round in which other parts may act, or plan.Forever.
func (t *timetable) after(clock Clock, round int) int {
	if round > t.toRound {
		return plan.Forever
	}
	if !t.begun(clock, round) {
		return t.first(clock)
	}
	axis, origin := t.axis(clock)
	window, since := t.locate(axis.Start(round) - origin)
	next := never
	if window+1 < t.windows {
		next = t.period
	}
	if since < t.length {
		next = min(next, t.length, t.script.after(since))
	}
	return min(axis.Round(addCapped(addCapped(origin, multiplyCapped(window, t.period)), next))-1, t.toRound, plan.Forever-1) + 1
}

// span returns the first and the last round in which any part may act.
func (t *timetable) span(clock Clock) (from, to int) {
	from, to = t.first(clock), t.toRound
	if from == plan.Forever {
		return from, to
	}
	if t.notAfter < never {
		to = min(to, lastBefore(clock, t.notAfter))
	}
	axis, origin := t.axis(clock)
	end := t.length
	if t.script != nil {
		from = max(from, axis.Round(addCapped(origin, t.script.edges[0])))
		end = min(end, t.script.edges[len(t.script.edges)-1])
	}
	return from, min(to, lastBefore(axis, addCapped(addCapped(origin, multiplyCapped(t.windows-1, t.period)), end)))
}

// lastBefore returns the last round that begins before t, or plan.Forever if all do.
func lastBefore(clock Clock, t time.Duration) int {
	if after := clock.Round(t); after < plan.Forever {
		return after - 1
	}
	return plan.Forever
}
