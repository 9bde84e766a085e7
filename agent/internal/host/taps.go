package host

import (
	"slices"

	"github.com/psimesh/psimesh/proto"
)

const tapBatchFloats = 12 << 10

// addWatches has the actors that they name take them up after a round.
func (m *Machine) addWatches(after int, watches []proto.Watch) {
	for i, watch := range watches {
		for _, agent := range watch.Agents {
			if a := m.actor(agent); a != nil {
				a.pending = append(a.pending, action{after: after, watch: &watches[i]})
			}
		}
	}
}

// watch adds a watch, in the place of any that is over once the round done is.
func (a *Actor) watch(w proto.Watch, done int) {
	for i, old := range a.watches {
		if old.To <= done && len(a.taps[i]) == 0 {
			a.watches[i] = w
			return
		}
	}
	a.watches = append(a.watches, w)
	a.taps = append(a.taps, nil)
}

func (a *Actor) tap(round int) {
	for i, w := range a.watches {
		if round < w.From || round > w.To {
			continue
		}
		t := proto.Tap{Agent: a.Index, Round: round, Psi: a.node.Psi()}
		if w.State && t.Psi != nil {
			t.W = a.node.Estimate().V
		}
		a.taps[i] = t.AppendTo(a.taps[i])
	}
}

func (m *Machine) collectTaps(a *Actor) error {
	for i, batch := range a.taps {
		a.taps[i] = batch[:0]
		if err := m.forwardTap(a.watches[i].ID, batch); err != nil {
			return err
		}
	}
	return nil
}

// forwardTap batches taps for the observer, who may hold a run in lockstep back. All others are sent at once and forgotten.
func (m *Machine) forwardTap(watch uint64, batch []float64) error {
	switch {
	case len(batch) == 0, watch == proto.ObserversWatch && m.observerAway:
	case watch == proto.ObserversWatch && !m.program.Deadlines:
		m.taps = slices.Grow(m.taps, max(tapBatchFloats-len(m.taps), 0))
		m.taps = append(m.taps, batch...)
	default:
		return m.effects.SendTaps(watch, batch)
	}
	return nil
}

// tapsAreDue reports whether the batch is nearly full, so that it seldom has to grow.
func (m *Machine) tapsAreDue() bool { return len(m.taps) >= tapBatchFloats*3/4 }

func (m *Machine) sendTaps() error {
	if len(m.taps) == 0 {
		return nil
	}
	batch := m.taps
	m.taps = nil
	return m.effects.SendTaps(proto.ObserversWatch, batch)
}
