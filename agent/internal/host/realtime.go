package host

import (
	"maps"
	"math"
	"time"

	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
)

// Rounds that are shorter than this share a report.
const journalPeriod = 25 * time.Millisecond

// What a host on the wall clock waits for.
const (
	awaitingStart = iota
	awaitingRound
	sending
	awaitingFrames
	combining
	stopped
)

// realtime waits for no one past a deadline: not for a neighbour, the observer or
// the coordinator. It writes in a journal all that chance decided.
//
// Hosts keep in step through their frames alone. One that receives a round before
// its own clock has begun it moves that clock on, so all follow the fastest.
type realtime struct {
	*Machine
	proto.Clock
	phase int

	started     bool
	begun       int       // the latest round that is known to have begun somewhere
	anchorRound int       // a round,
	anchor      time.Time // and when it begins; zero until the run does
	amendments  []plan.Amendment
	watches     []proto.Watch

	done     int // the last round that was played
	played   bool
	entry    proto.Entry // of the open exchange
	earliest time.Time   // that it may close with frames missing
	awaitsAt int         // the first place whose frame has not come

	journal             proto.Journal
	missed              float64              // the actors' total so far
	heard               map[proto.Member]int // the last round in which each other host was
	reportedAt, savedAt time.Time
}

func newRealtime(m *Machine) *realtime {
	m.moveTogether()
	r := &realtime{Machine: m, Clock: *m.Start.Clock, done: m.Start.Round, heard: map[proto.Member]int{}}
	m.header.Incarnation = r.Incarnation
	r.missed = r.countMissed()
	if r.Last == 0 {
		r.Last = math.MaxInt32
	}
	return r
}

func (r *realtime) receive(place int, header *proto.Header, data []byte) {
	if header.Round <= r.done || header.Parts == 0 {
		return
	}
	number := r.number(header.Exchange)
	if _, whole := r.awaited[place].accept(number, header, data); whole != nil {
		r.payloads[number&1][place] = whole
	}
	r.begun = max(r.begun, header.Round)
}

func (r *realtime) obey(advance *proto.Advance) {
	if !r.started {
		r.started = true
		r.begun = max(r.begun, advance.Horizon)
	}
	if advance.Snapshot != nil {
		r.Last = min(r.Last, advance.Snapshot.Round)
	}
	r.amendments = append(r.amendments, advance.Amendments...)
	r.watches = append(r.watches, advance.Watches...)
	r.observerAway = advance.ObserverAway
}

func (r *realtime) startOf(round int) time.Time {
	return r.anchor.Add(time.Duration(round-r.anchorRound) * r.Period)
}

func (r *realtime) roundAt(now time.Time) int { return r.anchorRound + int(now.Sub(r.anchor)/r.Period) }

func (r *realtime) advance(now time.Time) (due time.Time, err error) {
	if r.begun > 0 && (r.anchor.IsZero() || r.startOf(r.begun).After(now)) {
		r.anchorRound, r.anchor = r.begun, now
	}
	for moved := true; moved && err == nil; {
		r.dispatch()
		if !r.idle() {
			return time.Time{}, nil
		}
		phase := r.phase
		due, err = r.step(now)
		moved = r.phase != phase
	}
	return due, err
}

// step moves to the next phase, or returns when it can. The actors are idle.
func (r *realtime) step(now time.Time) (due time.Time, err error) {
	switch r.phase {
	case awaitingStart:
		if r.reportedAt.IsZero() {
			r.savedAt = now
			err = r.sendJournal(now) // which says that the host is ready
		}
		if r.started {
			if r.roundAt(now) > r.done+1 {
				r.done = r.roundAt(now) // it joins a run under way, so it begins with the next whole round
			}
			r.phase = awaitingRound
		}
	case awaitingRound:
		if r.done >= r.Last {
			r.phase = stopped
			r.journal.Stopped = true
			return due, r.sendJournal(now)
		}
		if start := r.startOf(r.done + 1); now.Before(start) {
			return start, nil
		}
		r.openRound(min(r.roundAt(now), r.Last))
	case sending:
		// A host that is late itself still gives frames some time, or its own
		// slowness would look like the network's.
		r.earliest = now.Add(r.Deadline / time.Duration(2*r.program.Exchanges))
		r.awaitsAt = 0
		r.phase = awaitingFrames
	case awaitingFrames:
		if deadline := r.deadline(); !r.hasAllFrames() && now.Before(deadline) {
			return deadline, nil
		}
		r.closeExchange()
	case combining:
		return due, r.endExchange(now)
	}
	return due, err
}

// openRound applies the amendments that are due. Those that came late count from here.
func (r *realtime) openRound(round int) {
	r.entry = proto.Entry{Exchange: plan.Exchange{Round: round}}
	if r.played {
		r.entry.Skipped = round - r.done - 1
	}
	for ; len(r.amendments) > 0 && r.amendments[0].Round <= round; r.amendments = r.amendments[1:] {
		amendment := r.amendments[0]
		r.entry.Changes = append(r.entry.Changes, amendment.Changes...)
		if r.played && amendment.Round > 0 {
			r.entry.ChangesLate = max(r.entry.ChangesLate, r.done+1-amendment.Round)
		}
	}
	r.addWatches(r.done, r.watches)
	r.watches = nil
	r.open(r.entry.Exchange, r.entry.Changes)
	r.phase = sending
}

// deadline gives each of a round's exchanges an equal share of the time.
func (r *realtime) deadline() time.Time {
	share := r.Deadline * time.Duration(r.entry.Step+1) / time.Duration(r.program.Exchanges)
	deadline := r.startOf(r.entry.Round).Add(share)
	if deadline.Before(r.earliest) {
		return r.earliest
	}
	return deadline
}

func (r *realtime) hasAllFrames() bool {
	for r.awaitsAt < len(r.awaited) && r.awaited[r.awaitsAt].frames[r.horizon&1].number >= r.horizon {
		r.awaitsAt++
	}
	return r.awaitsAt == len(r.awaited)
}

// closeExchange settles which frames came in time, and notes that in the entry.
func (r *realtime) closeExchange() {
	parity := r.horizon & 1
	r.close(func(place int) []byte {
		agent, frame := r.awaited[place].agent, r.awaited[place].frames[parity]
		host, came := r.Start.Placement.Host(agent), frame.number == r.horizon
		if host != r.Slot && (came || !r.played) {
			r.heard[host] = r.entry.Round
		}
		if !came {
			r.entry.Absent = append(r.entry.Absent, agent)
			return nil
		}
		payload := r.payloads[parity][place]
		if host != r.Slot {
			r.entry.Remote = append(r.entry.Remote, proto.RemoteFrame{Agent: agent, Incarnation: frame.incarnation, Payload: payload})
		}
		return payload
	})
	r.phase = combining
}

func (r *realtime) endExchange(now time.Time) error {
	if len(r.entry.Absent) > 0 {
		missed := r.countMissed()
		r.entry.Missed = int(missed - r.missed)
		r.missed = missed
	}
	r.journal.Entries = append(r.journal.Entries, r.entry)
	if next := r.exchange(r.horizon + 1); next.Step > 0 {
		r.entry = proto.Entry{Exchange: next}
		r.open(next, nil)
		r.phase = sending
		return nil
	}
	r.done = r.entry.Round
	r.played = true
	r.phase = awaitingRound
	if now.Sub(r.reportedAt)+r.Period < journalPeriod || r.done >= r.Last {
		return nil
	}
	return r.sendJournal(now)
}

func (r *realtime) countMissed() (missed float64) {
	for _, a := range r.actors {
		missed += a.node.Tally().Missed
	}
	return missed
}

func (r *realtime) sendJournal(now time.Time) error {
	request := proto.SnapshotRequest{Round: r.done, Save: now.Sub(r.savedAt) >= r.SavePeriod, Stop: r.journal.Stopped}
	r.reportedAt = now
	if request.Save {
		r.savedAt = now
	}
	if r.played {
		r.snapshotAll(request)
	}
	journal := r.journal
	r.journal = proto.Journal{}
	journal.Incarnation = r.Incarnation
	journal.Unheard = maps.Clone(r.heard)
	for host, round := range r.heard {
		journal.Unheard[host] = r.done - round
	}
	r.report.Journal = &journal
	return r.sendReport(r.done)
}
