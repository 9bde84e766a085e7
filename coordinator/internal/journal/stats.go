package journal

import (
	"fmt"
	"slices"
	"time"

	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/internal/curve"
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
	maxDisruptions = 1000 // earlier ones are counted, but not listed
)

// Stats accumulates the learning curve and the run's timing from journals, live and in a replay alike.
type Stats struct {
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

// NewStats returns those of a run that has not begun.
func NewStats(run *plan.Run, clock proto.Clock) *Stats {
	return &Stats{
		Curve: curve.ForRun(run, nil), clock: clock, trials: run.Program.Trials, lastMissed: map[proto.Member]int{},
		timing: Timing{Period: clock.Period.String(), Deadline: clock.Deadline.String(), Kept: true},
	}
}

// Add counts a batch's rounds.
func (s *Stats) Add(b *proto.Batch) {
	for len(s.timing.Hosts) <= int(b.Host) {
		s.timing.Hosts = append(s.timing.Hosts, HostTiming{})
	}
	host := &s.timing.Hosts[b.Host]
	for _, e := range b.Entries {
		if e.Step == 0 {
			host.Played++
		}
		host.Skipped += e.Skipped
		if e.Missed > 0 && s.lastMissed[b.Host] != e.Round {
			s.lastMissed[b.Host] = e.Round
			host.MissedDeadlines++
		}
		s.timing.SkippedRounds += e.Skipped
		s.timing.MissedFrames += e.Missed
		s.timing.ChangesLate = max(s.timing.ChangesLate, e.ChangesLate)
		// What a host missed while it was itself away is part of its outage.
		if e.Skipped > 0 || e.Missed > 0 && e.Round > b.Measured {
			s.incidents = append(s.incidents, incident{b.Host, e.Round, e.Skipped, e.Missed})
		}
	}
}

// AddSamples takes a batch's samples, but for those of rounds that the curve had passed when it came.
func (s *Stats) AddSamples(b *proto.Batch, samples []float64) {
	for sample := range plan.Records(samples, s.trials) {
		if int(sample[plan.SampleRound]) > b.Measured {
			s.Curve.Add(sample)
		}
	}
}

// Through moves the curve on to round, and returns the events up to there.
func (s *Stats) Through(round int) (events []schedule.Event) {
	s.Curve.Through(round)
	slices.SortStableFunc(s.incidents, func(a, b incident) int { return a.round - b.round })
	reach := max(joinRounds, s.clock.Rounds(joinTime))
	for ; len(s.incidents) > 0 && s.incidents[0].round <= round; s.incidents = s.incidents[1:] {
		i := s.incidents[0]
		from := i.round - i.skipped
		if s.open != nil && from > s.open.to+reach {
			events = append(events, s.closeDisruption()...)
		}
		if s.open == nil {
			s.open = &disruption{from: from, stalls: map[proto.Member]int{}, skipped: map[proto.Member]int{}}
		}
		d := s.open
		d.from, d.to = min(d.from, from), max(d.to, i.round)
		d.missed += i.missed
		d.stalls[i.host] += min(i.skipped, 1)
		d.skipped[i.host] += i.skipped
	}
	if s.open == nil {
		return events
	}
	if round > s.open.to+reach {
		return append(events, s.closeDisruption()...)
	}
	if w := s.describe(s.open); w.Kind == Overrun && !s.open.announced {
		s.open.announced = true // it may last the whole run
		events = append(events, eventOf(w))
	}
	return events
}

// Finish is Through for the run's last round.
func (s *Stats) Finish(round int) []schedule.Event {
	events := s.Through(round)
	s.Curve.Finish(round)
	if s.open != nil {
		events = append(events, s.closeDisruption()...)
	}
	return events
}

func (s *Stats) closeDisruption() []schedule.Event {
	window, announced := s.describe(s.open), s.open.announced
	s.open = nil
	s.timing.add(window)
	if announced {
		return nil
	}
	return []schedule.Event{eventOf(window)}
}

// Timing returns the counts so far. Nothing in it changes later.
func (s *Stats) Timing() Timing {
	t := s.timing
	t.Hosts = slices.Clone(t.Hosts)
	if s.open != nil {
		t.add(s.describe(s.open))
	}
	rounds := 0
	for _, host := range t.Hosts {
		rounds += host.Played + host.Skipped
	}
	t.SkippedShare = float64(t.SkippedRounds) / float64(max(rounds, 1))
	t.Kept = t.Kept && t.SkippedShare <= MaxSkippedShare
	return t
}

// describe blames the host that skipped the most, and the network only if none did.
func (s *Stats) describe(d *disruption) schedule.Window {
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
		needs := (s.clock.Period * time.Duration(span) / time.Duration(max(span-skipped, 1))).Round(time.Microsecond)
		w.Kind = Overrun
		w.Where = fmt.Sprintf("%v cannot keep the period of %v, and takes about %v a round", host, s.clock.Period, needs)
	case skipped > 0:
		w.Kind, w.Where = Stall, fmt.Sprintf("%v stood still and skipped %d rounds", host, skipped)
	}
	w.Name = w.Kind
	return w
}

func eventOf(w schedule.Window) schedule.Event {
	return schedule.Event{Round: w.From, Kind: w.Kind, Message: fmt.Sprintf("%s, in rounds %d to %d", w.Where, w.From, w.To)}
}
