package control

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/membership"
	"github.com/psimesh/psimesh/internal/transport"
	"github.com/psimesh/psimesh/proto"
)

// findCause tries causes before their effects: without a broker all are silent, and a silent or lossy host keeps others waiting.
func (m *Machine) findCause(link transport.Link) *Diagnosis {
	if link.Down != "" {
		return &Diagnosis{Cause: BrokerAway, Message: link.Down}
	}
	for _, find := range []func() *Diagnosis{m.findSilence, m.findAbsence, m.findLoss, m.findSlowLink, m.findSlowMember, m.findStall} {
		if d := find(); d != nil {
			return d
		}
	}
	return nil
}

func (m *Machine) blame(cause string, member proto.Member, text string, args ...any) *Diagnosis {
	return &Diagnosis{Cause: cause, Member: member.String(), Message: m.describe(member) + " " + fmt.Sprintf(text, args...)}
}

// andOthers completes a sentence about the first of several members.
func andOthers(members int) string {
	if members == 1 {
		return ""
	}
	return fmt.Sprintf("; the same goes for %s", format.Count(members-1, "other"))
}

func (m *Machine) findSilence() *Diagnosis {
	silent := m.suspects(evidence.silent)
	if len(silent) == 0 {
		return nil
	}
	e := slices.MaxFunc(silent, func(a, b evidence) int { return cmp.Compare(a.Silence, b.Silence) })
	cause, effect := SilentHost, "all wait for it"
	if e.Member == proto.Observer {
		cause = SilentObserver
		if len(silent) == 1 && m.currentRate(m.now) > 0 && !m.observerHoldsHosts() {
			effect = "the hosts go on until they need it"
		}
	}
	if m.Past != nil {
		effect = "the others go on without it"
	}
	return m.blame(cause, e.Member, "has been silent for %.0f s, and %s: its process (%s) is paused or dead, or its network is down or jammed%s",
		e.Silence.Seconds(), effect, e.Hello.Process, andOthers(len(silent)))
}

func (m *Machine) observerHoldsHosts() bool {
	return slices.ContainsFunc(m.members, func(s membership.State) bool { return s.Hello.HeldByObserver })
}

func (m *Machine) findAbsence() *Diagnosis {
	absent := m.suspects(func(e evidence) bool { return !e.Joined })
	switch {
	case len(absent) == 0:
		return nil
	case absent[0].EverTaken && !absent[0].Present:
		return m.blame(AbsentMember, absent[0].Member, "has left, and no process has taken its place%s", andOthers(len(absent)))
	}
	return m.blame(AbsentMember, absent[0].Member, "has not joined yet%s", andOthers(len(absent)))
}

// findLoss blames the one member whose heartbeats are lost too; or else the one that lacks frames, or the one that resends them.
func (m *Machine) findLoss() *Diagnosis {
	lossy := m.suspects(func(e evidence) bool { return (e.lostFrames | e.lostBeats).within(memory) >= lossyBeats })
	if len(lossy) == 0 {
		return nil
	}
	for _, shows := range []func(evidence) bool{
		func(e evidence) bool { return e.lostBeats.within(memory) > 0 },
		func(e evidence) bool { return e.lostFrames.within(memory) > 1 },
		func(e evidence) bool { return e.resentFrames.within(memory) > 1 },
	} {
		if found := m.suspects(shows); len(found) == 1 {
			e := found[0]
			return m.blame(LossyLink, e.Member, "has a lossy link to the broker: %d frames to it and %d from it were resent, and %d heartbeats lost",
				e.Hello.FramesLost, e.Hello.FramesResent, e.Gaps())
		}
	}
	return &Diagnosis{Cause: LossyLink, Message: "messages to or from several members are lost; look to the broker, its routes, or a network that they share"}
}

func (m *Machine) findSlowLink() *Diagnosis {
	const least = 6
	slow := m.suspects(func(e evidence) bool { return e.longRoundTrip.within(memory) >= least })
	hindered := m.stalled() || len(m.suspects(func(e evidence) bool { return e.waiting.within(memory) >= least })) > 0 || m.Past != nil
	// On one machine a long round trip only means much work.
	if len(slow) == 0 || !hindered || !m.Networked || m.paused {
		return nil
	}
	// Where several are slow, the one that is named stays so.
	e := slices.MaxFunc(slow, func(a, b evidence) int {
		return cmp.Compare(a.longRoundTrip.within(memory), b.longRoundTrip.within(memory))
	})
	if i := slices.IndexFunc(slow, func(e evidence) bool {
		return sameCause(m.diagnosis, &Diagnosis{Cause: SlowLink, Member: e.Member.String()})
	}); i >= 0 {
		e = slow[i]
	}
	return m.blame(SlowLink, e.Member, "has a slow link to the broker, or one that loses packets: round trips take %v or more, the latest %v%s",
		longRoundTrip, e.Hello.RoundTrip.Round(time.Millisecond), andOthers(len(slow)))
}

func (m *Machine) findSlowMember() *Diagnosis {
	if late := m.suspects(func(e evidence) bool { return e.skipping.often() }); len(late) > 0 {
		return m.blame(SlowHost, late[0].Member, "cannot keep the period of %v, and has skipped %d rounds%s", m.Clock.Period, late[0].skipped, andOthers(len(late)))
	}
	const slack = 1.25
	if m.paused || m.Pace > 0 && m.currentRate(m.now)*m.Pace.Seconds()*slack >= 1 {
		return nil
	}
	if len(m.suspects(func(e evidence) bool { return e.held.often() })) > 0 {
		return m.blame(SlowObserver, proto.Observer, "is slow: hosts wait for it to take their taps")
	}
	if slow := m.suspects(evidence.holdsOthersUp); len(slow) > 0 {
		return m.blame(SlowHost, slow[0].Member, "is slow: other hosts wait for its agents, and it waits for none (%s)", slow[0].Hello.Process)
	}
	return nil
}

// stalled allows for rounds that are slow by their nature or their pace.
func (m *Machine) stalled() bool {
	return m.now.Sub(m.timedAt) > max(stall, 2*m.Pace, 2*m.Clock.Period, min(2*m.lastRound, time.Minute))
}

// findStall names who is furthest behind, where nothing else explains why no round ends.
func (m *Machine) findStall() *Diagnosis {
	if !m.stalled() {
		return nil
	}
	waited := m.now.Sub(m.timedAt).Seconds()
	if activity := m.activity(); activity != "" {
		return &Diagnosis{Cause: BusyCoordinator, Message: "the coordinator is " + activity}
	}
	hosts := m.suspects(func(e evidence) bool { return e.Member != proto.Observer })
	if m.epoch == nil || len(hosts) == 0 {
		return nil
	}
	if unready := m.suspects(func(e evidence) bool { return m.epoch.reachedBy(e.Member) < 0 }); len(unready) > 0 {
		cause := SlowHost
		if unready[0].Member == proto.Observer {
			cause = SlowObserver
		}
		return m.blame(cause, unready[0].Member, "is still taking up its part of the run, after %.0f s", waited)
	}
	if l, ok := m.epoch.(*lockstep); ok && l.awaitsOnlyTheEstimate() {
		return m.blame(SlowObserver, proto.Observer, "is making its last estimate, after %.0f s", waited)
	}
	last := slices.MinFunc(hosts, func(a, b evidence) int {
		return cmp.Or(cmp.Compare(m.epoch.reachedBy(a.Member), m.epoch.reachedBy(b.Member)), cmp.Compare(a.waiting&1, b.waiting&1))
	})
	if m.stopping && m.round == m.horizon {
		return &Diagnosis{Cause: SlowHost, Message: fmt.Sprintf("the members are handing in their results, after %.0f s", waited)}
	}
	return m.blame(SlowHost, last.Member, "is still computing round %d, after %.0f s", m.round+1, waited)
}
