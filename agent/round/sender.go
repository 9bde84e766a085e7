package round

import (
	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/agent/learn"
)

// beginDisturbed starts a round under faults, and reports whether the agent sits it out.
func (m *Machine) beginDisturbed(s *learn.Step) (idle bool) {
	f := m.faults
	f.round, f.idle, f.distorted = s.Round, m.standing.Down, false
	for _, e := range f.own {
		switch kind := e.fault.(type) {
		case fault.Drifter:
			moved := &f.memories[e.index][0]
			for round := max(int(*moved)+1, e.from); round <= min(s.Round, e.to); round++ {
				m.drift(s, e, round, kind.Distance(round))
				*moved = int32(round)
			}
		case fault.Staller:
			if !f.idle && kind.Stalls(e.key.At(m.index, m.index, 0), s.Round) {
				f.idle = true
				m.tally.Faults[e.index].Stalled++
			}
		}
	}
	return f.idle
}

// distort turns what the learner wrote into what is sent.
func (m *Machine) distort(s *learn.Step) {
	f := m.faults
	for _, e := range f.own {
		distorter, ok := e.fault.(fault.Distorter)
		if !ok {
			continue
		}
		if !f.distorted {
			f.truth = learn.Mat{Dim: m.sent.Dim, Lanes: m.sent.Lanes, V: append(f.truth.V[:0], m.sent.V...)}
		}
		if distorter.Distort(s, e.key.At(m.index, m.index, s.Round), m.sent) {
			f.distorted = true
			m.tally.Faults[e.index].Altered++
		}
	}
	if f.distorted {
		m.point(f.truth)
	}
}
