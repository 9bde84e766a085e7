package round

import (
	"slices"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/random"
	"github.com/psimesh/psimesh/proto/plan"
)

// faults is the side of a machine that only a disturbed round needs.
type faults struct {
	// This much outlasts a round, and is saved.
	lines    []line    // one for each link
	memories [][]int32 // by fault: a number for each link and trial, or the last round that a drift has moved

	// This much follows from the Program, the standing and the round.
	own   []*effect // the faults that act on the agent itself
	heard []int     // the links that the learner sees

	// This much is the current round's.
	round     int
	idle      bool      // the agent neither adapts, sends nor combines
	distorted bool      // it sent something other than the truth
	damping   []float64 // a factor for each trial, or nil for none
	truth     learn.Mat
}

// effect is a fault that acts on this agent now.
type effect struct {
	fault    fault.Fault
	passer   fault.Passer // the same, or nil
	index    int
	from, to int
	key      random.Key
	basis    [][]float64
}

// arrange works out which faults act from round on, and until when that holds.
func (m *Machine) arrange(round int) error {
	m.rearrange, m.disturbed, m.inbox.faults = plan.Forever, false, nil
	if m.faults != nil {
		m.faults.reset()
	}
	// On the wall clock an agent may have skipped the very round.
	if restart := int32(m.standing.Restart); m.restarted < restart && int(restart) <= round {
		m.restarted = restart
		if err := m.restart(); err != nil {
			return err
		}
	}
	for _, f := range m.knownFaults() {
		if err := m.engage(f, round); err != nil {
			return err
		}
	}
	if m.program.Deadlines {
		for i := range m.disturb().lines {
			m.faults.lines[i].guarded = true
		}
	}
	if m.standing.Down || m.standing.Unmeasured || len(m.standing.Unheard) > 0 || m.cost.shift.V != nil {
		m.disturb()
	}
	if m.faults != nil {
		m.settle()
	}
	return nil
}

// knownFaults returns those that concern this agent, in the scenario's order.
func (m *Machine) knownFaults() []plan.Fault {
	known := slices.Clone(m.standing.Faults)
	for _, f := range m.program.Faults {
		f, concerns := f.For(m.index)
		if i := slices.IndexFunc(known, func(live plan.Fault) bool { return live.Index == f.Index }); i >= 0 {
			known[i].To = min(known[i].To, f.To)
		} else if concerns {
			known = append(known, f)
		}
	}
	slices.SortFunc(known, func(a, b plan.Fault) int { return a.Index - b.Index })
	return known
}

// engage wires a fault in if it acts in round. Its links are guarded from the
// round before, so that there is a ψ to hold when the first frame goes missing.
func (m *Machine) engage(f plan.Fault, round int) error {
	switch {
	case f.To < f.From:
		return nil
	case round < f.From-1:
		m.rearrange = min(m.rearrange, f.From-1)
		return nil
	}
	section, err := m.program.fault(f.Section)
	// A drift stays wired in after its end, to make up for rounds that were skipped.
	if _, drifts := section.(fault.Drifter); err != nil || f.To < round && !drifts {
		return err
	}
	if round <= f.To {
		m.rearrange = min(m.rearrange-1, f.To) + 1
	}
	var target plan.Target
	if f.Targets != nil {
		target = f.Targets[0]
	}
	var e *effect
	if round < f.From {
		m.rearrange = min(m.rearrange, f.From)
	} else {
		e = &effect{fault: section, index: f.Index, from: f.From, to: f.To, key: fault.Key(m.program.Seed, f.Name), basis: target.Basis}
		e.passer, _ = section.(fault.Passer)
		m.makeRoom(e)
		if f.Self || target.Self {
			m.faults.own = append(m.faults.own, e)
		}
	}
	for i, from := range m.inbox.neighbours {
		if _, hit := slices.BinarySearch(target.Senders, from); hit || f.Links {
			line := &m.disturb().lines[i]
			line.guarded = true
			if e != nil && e.passer != nil {
				line.effects = append(line.effects, e)
			}
		}
	}
	return nil
}

// disturb takes the machine off the path without faults.
func (m *Machine) disturb() *faults {
	if m.faults == nil {
		m.inbox.makeLinks(m.widths)
		m.faults = &faults{lines: make([]line, len(m.inbox.links))}
	}
	m.disturbed, m.inbox.faults = true, m.faults
	return m.faults
}

// makeRoom gives a fault its tally and its memory, unless it has them.
func (m *Machine) makeRoom(e *effect) {
	f := m.disturb()
	m.tally.Faults = extended(m.tally.Faults, e.index+1)
	f.memories = extended(f.memories, e.index+1)
	if r, ok := e.fault.(fault.Rememberer); ok && r.Remembers() {
		f.memories[e.index] = extended(f.memories[e.index], len(f.lines)*m.w.Lanes)
	} else if _, drifts := e.fault.(fault.Drifter); drifts {
		f.memories[e.index] = extended(f.memories[e.index], 1)
	}
}

func extended[T any](s []T, n int) []T { return append(s, make([]T, max(n-len(s), 0))...) }

func (f *faults) reset() {
	f.own = f.own[:0]
	for i := range f.lines {
		f.lines[i].guarded, f.lines[i].effects = false, f.lines[i].effects[:0]
	}
}

// settle gives each line the memory that it now needs, and no more.
func (m *Machine) settle() {
	f := m.faults
	f.heard = f.heard[:0]
	for i, l := range m.inbox.links {
		line := &f.lines[i]
		_, line.unheard = slices.BinarySearch(m.standing.Unheard, l.from)
		if !line.unheard || !m.standing.Repaired {
			f.heard = append(f.heard, i)
		}
		if line.guarded {
			line.held, line.stamps = extended(line.held, l.size), extended(line.stamps, m.w.Lanes)
		} else {
			line.forget()
		}
	}
	if m.program.DampStale {
		m.shareOut()
	}
}

// restart forgets what the agent has learnt and heard. The codecs stay as they
// are, in step with their other ends.
func (m *Machine) restart() error {
	fresh := arena{lanes: m.w.Lanes}
	if _, _, err := m.start(&fresh, m.w.Dim); err != nil {
		return err
	}
	for i, b := range fresh.blocks {
		copy(m.arena.blocks[i].values, b.values)
	}
	if m.faults != nil {
		for i := range m.faults.lines {
			m.faults.lines[i].forget()
		}
	}
	return nil
}
