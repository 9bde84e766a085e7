package control

import (
	"math/bits"
	"slices"
	"time"

	"github.com/psimesh/psimesh/internal/membership"
	"github.com/psimesh/psimesh/proto"
)

// trace remembers, for each of the latest heartbeats, whether something was seen. The latest is the lowest bit.
type trace uint32

// memory is how far back a beatHistory goes.
const memory = 32 * proto.HeartbeatPeriod

func (t *trace) note(seen bool) {
	*t <<= 1
	if seen {
		*t |= 1
	}
}

// within counts the heartbeats of the last span in which it was seen.
func (t trace) within(span time.Duration) int {
	return bits.OnesCount32(uint32(t) & uint32(1<<(span/proto.HeartbeatPeriod)-1))
}

// often reports whether it was seen in half the heartbeats of the last 3 s.
func (t trace) often() bool {
	const span = 3 * time.Second
	return 2*t.within(span) >= int(span/proto.HeartbeatPeriod)
}

// evidence is what the latest heartbeats say of one member.
type evidence struct {
	membership.State
	skipped int // rounds on the wall clock, so far

	lostFrames, resentFrames, lostBeats trace
	longRoundTrip                       trace
	skipping                            trace
	awaited                             trace // by another host, while it waits for none itself
	waiting                             trace
	held                                trace // by the observer
}

// silent allows for heartbeats that are queued behind frames, where round trips have been long.
func (e evidence) silent() bool {
	const longEnough, longestQueue = 12, 15 * time.Second
	return e.Present && e.Silent() && (e.longRoundTrip.within(memory) < longEnough || e.Silence > longestQueue)
}

// holdsOthersUp is false of hosts that take turns to wait for each other.
func (e evidence) holdsOthersUp() bool {
	return e.awaited.often() && 3*e.waiting.within(memory) <= e.awaited.within(memory)
}

// longRoundTrip is the shortest time in which TCP sends a lost packet again.
const longRoundTrip = 200 * time.Millisecond

// gatherEvidence is called once a heartbeat.
func (m *Machine) gatherEvidence(brokerAway bool) {
	awaited, waiting := map[proto.Member]bool{}, map[proto.Member]bool{}
	for _, s := range m.members {
		for _, w := range s.Hello.Waiting {
			if host := m.placement.Host(w.For); host != s.Member && !s.Silent() {
				awaited[host] = true
				waiting[s.Member] = true
			}
		}
	}
	if len(m.evidence) != len(m.members) {
		m.evidence = make([]evidence, len(m.members))
	}
	timing := m.timing()
	for i, s := range m.members {
		e := &m.evidence[i]
		skipped := 0
		if timing != nil && s.Member >= 0 && int(s.Member) < len(timing.Hosts) {
			skipped = timing.Hosts[s.Member].Skipped
		}
		if s.Session != e.Session || !e.Joined {
			*e = evidence{State: s, skipped: skipped}
		}
		e.lostFrames.note(s.Hello.FramesLost > e.Hello.FramesLost)
		e.resentFrames.note(s.Hello.FramesResent > e.Hello.FramesResent)
		// Heartbeats are lost with a connection too, which is no fault of the link that follows it.
		e.lostBeats.note(s.Gaps() > e.Gaps() && s.Hello.Reconnects == e.Hello.Reconnects && !e.Silent())
		e.longRoundTrip.note(s.Hello.RoundTrip >= longRoundTrip && !brokerAway)
		e.skipping.note(skipped > e.skipped)
		e.awaited.note(awaited[s.Member] && !waiting[s.Member])
		e.waiting.note(waiting[s.Member])
		e.held.note(s.Hello.HeldByObserver && !s.Silent())
		e.State = s
		e.skipped = skipped
	}
	// Waits during an outage are explained by it, and must not make anyone look slow afterwards.
	if brokerAway || slices.ContainsFunc(m.evidence, evidence.silent) {
		for i := range m.evidence {
			m.evidence[i].awaited = 0
			m.evidence[i].held = 0
		}
	}
}

// suspects returns the members of whom something holds.
func (m *Machine) suspects(holds func(evidence) bool) []evidence {
	return slices.DeleteFunc(slices.Clone(m.evidence), func(e evidence) bool { return !holds(e) })
}
