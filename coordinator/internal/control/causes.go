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

func (m *Machine) diagnosisOf(cause string, member proto.Member, text string, args ...any) *Diagnosis {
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
	silent := m.membersWhere(memberHealth.silent)
	if len(silent) == 0 {
		return nil
	}
	e := slices.MaxFunc(silent, func(a, b memberHealth) int { return cmp.Compare(a.Silence, b.Silence) })
	cause, effect := SilentHost, "all wait for it"
	if e.Member == proto.Observer {
		cause = SilentObserver
		if len(silent) == 1 && m.currentRate(m.now) > 0 && !m.observerHoldsHosts() {
			effect = "the hosts go on until they need it"
		}
	}
	if m.isRealtime() {
		effect = "the others go on without it"
	}
	return m.diagnosisOf(cause, e.Member, "has been silent for %.0f s, and %s: its process (%s) is paused or dead, or its network is down or jammed%s",
		e.Silence.Seconds(), effect, e.Hello.Process, andOthers(len(silent)))
}

func (m *Machine) observerHoldsHosts() bool {
	return slices.ContainsFunc(m.members, func(s membership.State) bool { return s.Hello.HeldByObserver })
}

func (m *Machine) findAbsence() *Diagnosis {
	absent := m.membersWhere(func(e memberHealth) bool { return !e.Joined })
	switch {
	case len(absent) == 0:
		return nil
	case absent[0].EverTaken && !absent[0].Present:
		return m.diagnosisOf(AbsentMember, absent[0].Member, "has left, and no process has taken its place%s", andOthers(len(absent)))
	}
	return m.diagnosisOf(AbsentMember, absent[0].Member, "has not joined yet%s", andOthers(len(absent)))
}

// findLoss blames the one member whose heartbeats are lost too; or else the one that lacks frames, or the one that resends them.
func (m *Machine) findLoss() *Diagnosis {
	lossy := m.membersWhere(func(e memberHealth) bool { return (e.lostFrames | e.lostBeats).within(historySpan) >= lossyBeats })
	if len(lossy) == 0 {
		return nil
	}
	for _, shows := range []func(memberHealth) bool{
		func(e memberHealth) bool { return e.lostBeats.within(historySpan) > 0 },
		func(e memberHealth) bool { return e.lostFrames.within(historySpan) > 1 },
		func(e memberHealth) bool { return e.resentFrames.within(historySpan) > 1 },
	} {
		if found := m.membersWhere(shows); len(found) == 1 {
			e := found[0]
			return m.diagnosisOf(LossyLink, e.Member, "has a lossy link to the broker: %d frames to it and %d from it were resent, and %d heartbeats lost",
				e.Hello.FramesLost, e.Hello.FramesResent, e.Gaps())
		}
	}
	return &Diagnosis{Cause: LossyLink, Message: "messages to or from several members are lost; look to the broker, its routes, or a network that they share"}
}

func (m *Machine) findSlowLink() *Diagnosis {
	const least = 6
	slow := m.membersWhere(func(e memberHealth) bool { return e.longRoundTrip.within(historySpan) >= least })
	heldUp := m.stalled() || len(m.membersWhere(func(e memberHealth) bool { return e.waiting.within(historySpan) >= least })) > 0 || m.isRealtime()
	// On one machine a long round trip only means much work.
	if len(slow) == 0 || !heldUp || !m.Networked || m.paused {
		return nil
	}
	// Where several are slow, the one that is named stays so.
	e := slices.MaxFunc(slow, func(a, b memberHealth) int {
		return cmp.Compare(a.longRoundTrip.within(historySpan), b.longRoundTrip.within(historySpan))
	})
	if i := slices.IndexFunc(slow, func(e memberHealth) bool {
		return sameCause(m.diagnosis, &Diagnosis{Cause: SlowLink, Member: e.Member.String()})
	}); i >= 0 {
		e = slow[i]
	}
	return m.diagnosisOf(SlowLink, e.Member, "has a slow link to the broker, or one that loses packets: round trips take %v or more, the latest %v%s",
		longRoundTrip, e.Hello.RoundTrip.Round(time.Millisecond), andOthers(len(slow)))
}

func (m *Machine) findSlowMember() *Diagnosis {
	if late := m.membersWhere(func(e memberHealth) bool { return e.skipping.often() }); len(late) > 0 {
		return m.diagnosisOf(SlowHost, late[0].Member, "cannot keep the period of %v, and has skipped %d rounds%s", m.Clock.Period, late[0].skipped, andOthers(len(late)))
	}
	const slack = 1.25
	if m.paused || m.Pace > 0 && m.currentRate(m.now)*m.Pace.Seconds()*slack >= 1 {
		return nil
	}
	if len(m.membersWhere(func(e memberHealth) bool { return e.held.often() })) > 0 {
		return m.diagnosisOf(SlowObserver, proto.Observer, "is slow: hosts wait for it to take their taps")
	}
	if slow := m.membersWhere(memberHealth.holdsOthersUp); len(slow) > 0 {
		return m.diagnosisOf(SlowHost, slow[0].Member, "is slow: other hosts wait for its agents, and it waits for none (%s)", slow[0].Hello.Process)
	}
	return nil
}

// stalled allows for rounds that are slow by their nature or their pace.
func (m *Machine) stalled() bool {
	return m.now.Sub(m.timedAt) > max(stallTime, 2*m.Pace, 2*m.Clock.Period, min(2*m.lastRound, time.Minute))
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
	hosts := m.membersWhere(func(e memberHealth) bool { return e.Member != proto.Observer })
	if m.epoch == nil || len(hosts) == 0 {
		return nil
	}
	if unready := m.membersWhere(func(e memberHealth) bool { return m.epoch.reachedBy(e.Member) < 0 }); len(unready) > 0 {
		cause := SlowHost
		if unready[0].Member == proto.Observer {
			cause = SlowObserver
		}
		return m.diagnosisOf(cause, unready[0].Member, "is still taking up its part of the run, after %.0f s", waited)
	}
	if l, ok := m.epoch.(*lockstep); ok && l.awaitsOnlyTheEstimate() {
		return m.diagnosisOf(SlowObserver, proto.Observer, "is making its last estimate, after %.0f s", waited)
	}
	last := slices.MinFunc(hosts, func(a, b memberHealth) int {
		return cmp.Or(cmp.Compare(m.epoch.reachedBy(a.Member), m.epoch.reachedBy(b.Member)), cmp.Compare(a.waiting&1, b.waiting&1))
	})
	if m.stopping && m.round == m.horizon {
		return &Diagnosis{Cause: SlowHost, Message: fmt.Sprintf("the members are handing in their results, after %.0f s", waited)}
	}
	return m.diagnosisOf(SlowHost, last.Member, "is still computing round %d, after %.0f s", m.round+1, waited)
}
