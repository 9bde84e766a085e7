package journal

import (
	"fmt"
	"slices"
	"time"

	"github.com/psimesh/psimesh/coordinator/curve"
	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
)

// The kinds of disruption.
const (
	Late    = "late"    // frames missed their deadline
	Stall   = "stall"   // a host stood still, and skipped rounds
	Overrun = "overrun" // a host cannot keep the period
)

const (
	// Incidents this close together are one disruption.
	joinTime   = 500 * time.Millisecond
	joinRounds = 8
	// A host overruns if it falls behind this often, and after one round in four.
	overrunStalls  = 8
	maxDisruptions = 1000 // later ones are counted, but not listed
)

// Timing is the realtime object of summary.json.
type Timing struct {
	Period   string `json:"period"`
	Deadline string `json:"deadline"`
	// Kept is false if a host was too slow for the period. The frames that were
	// missed then are no fault of the network.
	Kept          bool              `json:"period_kept"`
	MissedFrames  int               `json:"missed_frames"`
	SkippedRounds int               `json:"skipped_rounds"`
	Hosts         []HostTiming      `json:"hosts"`
	Disruptions   []schedule.Window `json:"disruptions,omitempty"`
	Unlisted      int               `json:"unlisted_disruptions,omitempty"`
}

// HostTiming counts one host's rounds.
type HostTiming struct {
	Played  int `json:"played_rounds"`
	Skipped int `json:"skipped_rounds"`
	// MissedDeadlines are the rounds that closed without a frame that an agent counted on.
	MissedDeadlines int `json:"missed_deadlines"`
}

// Ledger turns journals into the learning curve and the run's timing, live and in a replay alike.
type Ledger struct {
	Curve     *curve.Builder
	clock     proto.Clock
	timing    Timing
	incidents []incident // those that the curve has not reached
	open      *disruption
}

type incident struct {
	host                   proto.Member
	round, skipped, missed int
}

type disruption struct {
	from, to        int
	missed          int
	stalls, skipped map[proto.Member]int
	announced       bool
}

// NewLedger returns the ledger of a run that has not begun.
func NewLedger(run *plan.Run, clock proto.Clock) *Ledger {
	return &Ledger{
		Curve: curve.NewBuilder(len(run.Agents), run.Program.Trials, nil), clock: clock,
		timing: Timing{Period: clock.Period.String(), Deadline: clock.Deadline.String(), Kept: true},
	}
}

// Add counts a batch's rounds.
func (l *Ledger) Add(b *Batch) {
	for len(l.timing.Hosts) <= int(b.Host) {
		l.timing.Hosts = append(l.timing.Hosts, HostTiming{})
	}
	host := &l.timing.Hosts[b.Host]
	for _, e := range b.Entries {
		host.Played++
		host.Skipped, host.MissedDeadlines = host.Skipped+e.Skipped, host.MissedDeadlines+min(e.Missed, 1)
		l.timing.SkippedRounds, l.timing.MissedFrames = l.timing.SkippedRounds+e.Skipped, l.timing.MissedFrames+e.Missed
		// What a host missed while it was itself away is part of its outage.
		if e.Skipped > 0 || e.Missed > 0 && e.Round > b.Measured {
			l.incidents = append(l.incidents, incident{b.Host, e.Round, e.Skipped, e.Missed})
		}
	}
}

// Through moves the curve on to round, and returns the news up to there.
func (l *Ledger) Through(round int) (events []schedule.Event) {
	l.Curve.Through(round)
	slices.SortStableFunc(l.incidents, func(a, b incident) int { return a.round - b.round })
	reach := max(joinRounds, l.clock.Rounds(joinTime))
	for ; len(l.incidents) > 0 && l.incidents[0].round <= round; l.incidents = l.incidents[1:] {
		i := l.incidents[0]
		from := i.round - i.skipped
		if l.open != nil && from > l.open.to+reach {
			events = append(events, l.close()...)
		}
		if l.open == nil {
			l.open = &disruption{from: from, stalls: map[proto.Member]int{}, skipped: map[proto.Member]int{}}
		}
		d := l.open
		d.from, d.to, d.missed = min(d.from, from), max(d.to, i.round), d.missed+i.missed
		d.stalls[i.host], d.skipped[i.host] = d.stalls[i.host]+min(i.skipped, 1), d.skipped[i.host]+i.skipped
	}
	if l.open == nil {
		return events
	}
	if round > l.open.to+reach {
		return append(events, l.close()...)
	}
	if w := l.describe(l.open); w.Kind == Overrun && !l.open.announced {
		l.open.announced, events = true, append(events, eventOf(w)) // it may last the whole run
	}
	return events
}

// Finish is Through for the run's last round.
func (l *Ledger) Finish(round int) []schedule.Event {
	events := l.Through(round)
	if l.Curve.Finish(round); l.open != nil {
		events = append(events, l.close()...)
	}
	return events
}

func (l *Ledger) close() []schedule.Event {
	d := l.open
	l.timing, l.open = l.Timing(), nil
	if d.announced {
		return nil
	}
	return []schedule.Event{eventOf(l.describe(d))}
}

// Timing returns the counts so far. Nothing in it changes later.
func (l *Ledger) Timing() Timing {
	t := l.timing
	if t.Hosts = slices.Clone(t.Hosts); l.open == nil {
		return t
	}
	w := l.describe(l.open)
	if t.Kept = t.Kept && w.Kind != Overrun; len(t.Disruptions) < maxDisruptions {
		t.Disruptions = append(slices.Clip(t.Disruptions), w)
	} else {
		t.Unlisted++
	}
	return t
}

// describe blames the host that skipped the most, and the network only if none did.
func (l *Ledger) describe(d *disruption) schedule.Window {
	var host proto.Member
	for h, skipped := range d.skipped {
		if skipped > d.skipped[host] || skipped == d.skipped[host] && h < host {
			host = h
		}
	}
	span, skipped, stalls := d.to-d.from+1, d.skipped[host], d.stalls[host]
	w := schedule.Window{Kind: Late, Where: fmt.Sprintf("%d frames missed their deadline", d.missed), From: d.from, To: d.to}
	switch {
	case stalls >= overrunStalls && 4*stalls >= span-skipped:
		needs := (l.clock.Period * time.Duration(span) / time.Duration(max(span-skipped, 1))).Round(time.Microsecond)
		w.Kind, w.Where = Overrun, fmt.Sprintf("%v cannot keep the period of %v, and takes about %v a round", host, l.clock.Period, needs)
	case skipped > 0:
		w.Kind, w.Where = Stall, fmt.Sprintf("%v stood still and skipped %d rounds", host, skipped)
	}
	w.Name = w.Kind
	return w
}

func eventOf(w schedule.Window) schedule.Event {
	return schedule.Event{Round: w.From, Kind: w.Kind, Message: fmt.Sprintf("%s, in rounds %d to %d", w.Where, w.From, w.To)}
}

// Notes says what a reader of the results must know.
func (t *Timing) Notes() []string {
	if t.Kept {
		return nil
	}
	return []string{fmt.Sprintf("The machine could not keep the period of %s: hosts skipped %d rounds. Missed frames and outages "+
		"in those rounds come from that, and not from the network. Set a longer pace, or spread the agents over more machines.", t.Period, t.SkippedRounds)}
}

// Lines returns the timing for a terminal.
func (t *Timing) Lines() []string {
	const shown = 5
	lines := []string{fmt.Sprintf("a round every %s, with a deadline of %s: %d frames missed, %d rounds skipped", t.Period, t.Deadline, t.MissedFrames, t.SkippedRounds)}
	for _, w := range t.Disruptions[:min(len(t.Disruptions), shown)] {
		lines = append(lines, eventOf(w).Message)
	}
	if more := len(t.Disruptions) + t.Unlisted - shown; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more disruptions", more))
	}
	return lines
}
