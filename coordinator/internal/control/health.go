package control

import (
	"math/bits"
	"slices"
	"time"

	"github.com/psimesh/psimesh/internal/membership"
	"github.com/psimesh/psimesh/proto"
)

// beatHistory remembers, for each of the latest heartbeats, whether something was seen. The latest is the lowest bit.
type beatHistory uint32

// historySpan is how far back a beatHistory goes.
const historySpan = 32 * proto.HeartbeatPeriod

func (t *beatHistory) push(seen bool) {
	*t <<= 1
	if seen {
		*t |= 1
	}
}

// within counts the heartbeats of the last span in which it was seen.
func (t beatHistory) within(span time.Duration) int {
	return bits.OnesCount32(uint32(t) & uint32(1<<(span/proto.HeartbeatPeriod)-1))
}

// often reports whether it was seen in half the heartbeats of the last 3 s.
func (t beatHistory) often() bool {
	const span = 3 * time.Second
	return 2*t.within(span) >= int(span/proto.HeartbeatPeriod)
}

// memberHealth is what the latest heartbeats say of one member.
type memberHealth struct {
	membership.State
	skipped int // rounds on the wall clock, so far

	lostFrames, resentFrames, lostBeats beatHistory
	longRoundTrip                       beatHistory
	skipping                            beatHistory
	awaited                             beatHistory // by another host, while it waits for none itself
	waiting                             beatHistory
	held                                beatHistory // by the observer
}

// silent allows for heartbeats that are queued behind frames, where round trips have been long.
func (e memberHealth) silent() bool {
	const longEnough, longestQueue = 12, 15 * time.Second
	return e.Present && e.Silent() && (e.longRoundTrip.within(historySpan) < longEnough || e.Silence > longestQueue)
}

// holdsOthersUp is false of hosts that take turns to wait for each other.
func (e memberHealth) holdsOthersUp() bool {
	return e.awaited.often() && 3*e.waiting.within(historySpan) <= e.awaited.within(historySpan)
}

// longRoundTrip is the shortest time in which TCP sends a lost packet again.
const longRoundTrip = 200 * time.Millisecond

// sampleHealth is called once a heartbeat.
func (m *Machine) sampleHealth(brokerAway bool) {
	awaited, waiting := map[proto.Member]bool{}, map[proto.Member]bool{}
	for _, s := range m.members {
		for _, w := range s.Hello.Waiting {
			if host := m.placement.Host(w.For); host != s.Member && !s.Silent() {
				awaited[host] = true
				waiting[s.Member] = true
			}
		}
	}
	if len(m.health) != len(m.members) {
		m.health = make([]memberHealth, len(m.members))
	}
	timing := m.timing()
	for i, s := range m.members {
		e := &m.health[i]
		skipped := 0
		if timing != nil && s.Member >= 0 && int(s.Member) < len(timing.Hosts) {
			skipped = timing.Hosts[s.Member].Skipped
		}
		if s.Session != e.Session || !e.Joined {
			*e = memberHealth{State: s, skipped: skipped}
		}
		e.lostFrames.push(s.Hello.FramesLost > e.Hello.FramesLost)
		e.resentFrames.push(s.Hello.FramesResent > e.Hello.FramesResent)
		// Heartbeats are lost with a connection too, which is no fault of the link that follows it.
		e.lostBeats.push(s.Gaps() > e.Gaps() && s.Hello.Reconnects == e.Hello.Reconnects && !e.Silent())
		e.longRoundTrip.push(s.Hello.RoundTrip >= longRoundTrip && !brokerAway)
		e.skipping.push(skipped > e.skipped)
		e.awaited.push(awaited[s.Member] && !waiting[s.Member])
		e.waiting.push(waiting[s.Member])
		e.held.push(s.Hello.HeldByObserver && !s.Silent())
		e.State = s
		e.skipped = skipped
	}
	// Waits during an outage are explained by it, and must not make anyone look slow afterwards.
	if brokerAway || slices.ContainsFunc(m.health, memberHealth.silent) {
		for i := range m.health {
			m.health[i].awaited = 0
			m.health[i].held = 0
		}
	}
}

// membersWhere returns the members of whom something holds.
func (m *Machine) membersWhere(holds func(memberHealth) bool) []memberHealth {
	return slices.DeleteFunc(slices.Clone(m.health), func(e memberHealth) bool { return !holds(e) })
}
