package journal

import (
	"fmt"
	"slices"
	"time"

	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/internal/curve"
	"github.com/psimesh/psimesh/internal/format"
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
	overrunStalls   = 8
	maxSkippedShare = 0.1
	maxDisruptions  = 1000 // earlier ones are counted, but not listed
)

// Timing is the realtime object of summary.json.
type Timing struct {
	Period   string `json:"period"`
	Deadline string `json:"deadline"`
	// Kept is false if a host was too slow for the period, or hosts skipped more than
	// maxSkippedShare of their rounds. Frames that were missed then are no fault of the network.
	Kept          bool    `json:"period_kept"`
	MissedFrames  int     `json:"missed_frames"`
	SkippedRounds int     `json:"skipped_rounds"`
	SkippedShare  float64 `json:"skipped_share"` // of all hosts' rounds
	// ChangesLate is the most rounds by which an outage, a repair or a live fault reached a host too late.
	ChangesLate int               `json:"changes_late_rounds,omitempty"`
	Hosts       []HostTiming      `json:"hosts"`
	Disruptions []schedule.Window `json:"disruptions,omitempty"`
	Unlisted    int               `json:"unlisted_disruptions,omitempty"`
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
	trials    int
	timing    Timing
	incidents []incident // those that the curve has not reached
	open      *disruption
	// lastMissed is each host's latest round that lacked a frame, in any of its exchanges.
	lastMissed map[proto.Member]int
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
		Curve: curve.ForRun(run, nil), clock: clock, trials: run.Program.Trials, lastMissed: map[proto.Member]int{},
		timing: Timing{Period: clock.Period.String(), Deadline: clock.Deadline.String(), Kept: true},
	}
}

// Add counts a batch's rounds.
func (l *Ledger) Add(b *proto.Batch) {
	for len(l.timing.Hosts) <= int(b.Host) {
		l.timing.Hosts = append(l.timing.Hosts, HostTiming{})
	}
	host := &l.timing.Hosts[b.Host]
	for _, e := range b.Entries {
		if e.Step == 0 {
			host.Played++
		}
		host.Skipped += e.Skipped
		if e.Missed > 0 && l.lastMissed[b.Host] != e.Round {
			l.lastMissed[b.Host] = e.Round
			host.MissedDeadlines++
		}
		l.timing.SkippedRounds += e.Skipped
		l.timing.MissedFrames += e.Missed
		l.timing.ChangesLate = max(l.timing.ChangesLate, e.ChangesLate)
		// What a host missed while it was itself away is part of its outage.
		if e.Skipped > 0 || e.Missed > 0 && e.Round > b.Measured {
			l.incidents = append(l.incidents, incident{b.Host, e.Round, e.Skipped, e.Missed})
		}
	}
}

// AddSamples takes a batch's samples, but for those of rounds that the curve had passed when it came.
func (l *Ledger) AddSamples(b *proto.Batch, samples []float64) {
	for sample := range plan.Records(samples, l.trials) {
		if int(sample[plan.SampleRound]) > b.Measured {
			l.Curve.Add(sample)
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
		d.from, d.to = min(d.from, from), max(d.to, i.round)
		d.missed += i.missed
		d.stalls[i.host] += min(i.skipped, 1)
		d.skipped[i.host] += i.skipped
	}
	if l.open == nil {
		return events
	}
	if round > l.open.to+reach {
		return append(events, l.close()...)
	}
	if w := l.describe(l.open); w.Kind == Overrun && !l.open.announced {
		l.open.announced = true // it may last the whole run
		events = append(events, eventOf(w))
	}
	return events
}

// Finish is Through for the run's last round.
func (l *Ledger) Finish(round int) []schedule.Event {
	events := l.Through(round)
	l.Curve.Finish(round)
	if l.open != nil {
		events = append(events, l.close()...)
	}
	return events
}

func (l *Ledger) close() []schedule.Event {
	d := l.open
	l.timing.add(l.describe(d))
	l.open = nil
	if d.announced {
		return nil
	}
	return []schedule.Event{eventOf(l.describe(d))}
}

// Timing returns the counts so far. Nothing in it changes later.
func (l *Ledger) Timing() Timing {
	t := l.timing
	t.Hosts = slices.Clone(t.Hosts)
	if l.open != nil {
		t.add(l.describe(l.open))
	}
	rounds := 0
	for _, host := range t.Hosts {
		rounds += host.Played + host.Skipped
	}
	t.SkippedShare = float64(t.SkippedRounds) / float64(max(rounds, 1))
	t.Kept = t.Kept && t.SkippedShare <= maxSkippedShare
	return t
}

func (t *Timing) add(disruption schedule.Window) {
	t.Kept = t.Kept && disruption.Kind != Overrun
	if len(t.Disruptions) == maxDisruptions {
		t.Disruptions = t.Disruptions[1:]
		t.Unlisted++
	}
	t.Disruptions = append(slices.Clip(t.Disruptions), disruption)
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
func (t *Timing) Notes() (notes []string) {
	if !t.Kept {
		notes = append(notes, fmt.Sprintf("The machine could not keep the period of %s: hosts skipped %d rounds, %.0f%% of all. Missed frames and outages "+
			"in those rounds come from that, and not from the network. Set a longer pace, or spread the agents over more machines.", t.Period, t.SkippedRounds, 100*t.SkippedShare))
	}
	if t.ChangesLate > 0 {
		notes = append(notes, fmt.Sprintf("Changes to the graph or the weights reached agents up to %s after the rounds that are listed for them. "+
			"The counts of frames and rounds are those of what the agents did.", format.Count(t.ChangesLate, "round")))
	}
	return notes
}

// Lines returns the timing for a terminal, with the newest disruptions first.
func (t *Timing) Lines() []string {
	const shown = 5
	lines := []string{fmt.Sprintf("a round every %s, with a deadline of %s: %d frames missed, %d rounds skipped", t.Period, t.Deadline, t.MissedFrames, t.SkippedRounds)}
	for _, w := range slices.Backward(t.Disruptions[max(len(t.Disruptions)-shown, 0):]) {
		lines = append(lines, eventOf(w).Message)
	}
	if more := len(t.Disruptions) + t.Unlisted - shown; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d earlier disruptions", more))
	}
	return lines
}
