package host

import (
	"slices"

	"github.com/psimesh/psimesh/proto"
)

const (
	// The pause between probes grows to this many ticks.
	longestPause = 16
	// Among many hosts a round takes long, so each this many wait one tick more before they probe.
	hostsPerTick    = 25
	wantsPerMessage = 4096
	shownWaits      = 8
)

// resender repairs losses, which the bus does not report. A host that has heard
// nothing for a while probes for all that it lacks. The sender answers with a
// notice for each frame that it has published. A notice cannot overtake its frame,
// so that frame is lost, and only then is it asked for. A slow network or machine
// thus costs a few small messages, and never a frame sent twice.
type resender struct {
	heardAny   bool
	quietTicks int
	nextProbe  int
	wanted     []proto.Want // to be sent, in the order of their agents' hosts
}

func (l *lockstep) probeOverdue() {
	if l.heardAny || l.awaiting == 0 || l.runnable.count > 0 {
		if l.quietTicks > 0 {
			l.effects.SetWaiting(nil)
		}
		l.resender = resender{wanted: l.wanted}
		return
	}
	l.quietTicks++
	if l.quietTicks < max(l.nextProbe, l.Start.Placement.Hosts/hostsPerTick) {
		return
	}
	l.nextProbe = l.quietTicks + min(l.quietTicks, longestPause)

	var waits []proto.Wait
	for place := range l.awaited {
		s := &l.awaited[place]
		number := s.next()
		i := slices.IndexFunc(s.awaiters, func(i int32) bool { return l.actors[i].sent >= number && !l.actors[i].inTurn })
		if i < 0 {
			continue
		}
		s.probed = number
		l.wanted = append(l.wanted, proto.Want{Agent: s.agent, Exchange: l.exchange(number), Attempt: s.attempt})
		waits = append(waits, proto.Wait{Agent: l.first + int(s.awaiters[i]), For: s.agent, Round: l.exchange(number).Round})
	}
	// The earliest rounds are the cause, and the later ones its effects.
	slices.SortStableFunc(waits, func(x, y proto.Wait) int { return x.Round - y.Round })
	l.effects.SetWaiting(waits[:min(len(waits), shownWaits)])
}

// noticeLoss heeds one notice for each attempt. Others answer other hosts, or probes that had
// queued up on a slow link, and the frame may be on its way again.
func (l *lockstep) noticeLoss(s *source, number int, attempt uint16) {
	if s.probed == number && s.attempt == attempt {
		s.attempt++
		s.probed = 0
		l.wanted = append(l.wanted, proto.Want{Agent: s.agent, Exchange: l.exchange(number), Lost: true, Offset: s.received(number)})
	}
}

func (l *lockstep) sendWants() error {
	for len(l.wanted) > 0 {
		owner, count := l.Start.Placement.Host(l.wanted[0].Agent), 1
		for count < min(len(l.wanted), wantsPerMessage) && l.Start.Placement.Host(l.wanted[count].Agent) == owner {
			count++
		}
		if err := l.effects.Ask(owner, proto.Wants{Epoch: l.Start.Epoch, Frames: l.wanted[:count]}); err != nil {
			return err
		}
		l.wanted = l.wanted[count:]
	}
	return nil
}

// Answer takes another host's wants.
func (m *Machine) Answer(wants proto.Wants) error {
	if wants.Epoch != m.Start.Epoch {
		return nil
	}
	for _, want := range wants.Frames {
		a, number := m.actor(want.Agent), m.number(want.Exchange)
		if a == nil || number > a.sent || number < a.sent-1 || a.published[number&1] == nil {
			continue
		}
		var frame []byte
		header := *m.headerFor(a, number)
		if want.Lost {
			frame = a.published[number&1]
			header.Offset = want.Offset
			m.report.Resent++
		} else {
			header.Incarnation = want.Attempt
		}
		if err := m.effects.Republish(&header, frame); err != nil {
			return err
		}
	}
	return nil
}
