package round

import (
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/psimesh/psimesh/agent/codec"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/proto/plan"
)

// Headroom is how many bytes Send leaves free before a payload, for the header.
const Headroom = 32

// Machine is one agent. Call Send and then Combine for each round in turn.
type Machine struct {
	program *Program
	index   int
	widths  []int
	arena   arena
	w       learn.Mat
	cost    shiftedCost
	learner learn.Learner
	encoder codec.Encoder
	inbox   inbox
	meter   meter

	// A neighbour can be one round behind, so two frames stay for resending.
	frames [2][]byte
	sent   learn.Mat
	slots  []learn.Mat

	hash  uint64
	tally plan.Tally

	// Which faults act is worked out afresh only in round rearrange. While none
	// does, disturbed is false and a round never looks at them.
	rearrange int
	disturbed bool
	restarted int32   // the latest Change.Restart that was carried out
	faults    *faults // nil until one acts
	row       plan.Row
	optimum   []float64
	standing  *plan.Change
}

// New builds an agent as it is before round 1.
func New(p *Program, spec plan.Agent) (*Machine, error) {
	m := &Machine{program: p, index: spec.Index, widths: p.strategy.Widths(spec.Shard.Dim), arena: arena{lanes: p.Trials}}
	m.row, m.optimum, m.standing = spec.Row, spec.Optimum, &asPlanned
	var err error
	if m.cost.Cost, err = p.task.Cost(spec.Shard); err != nil {
		return nil, err
	}
	if m.w, m.learner, err = m.start(&m.arena, spec.Shard.Dim); err != nil {
		return nil, err
	}

	m.slots = make([]learn.Mat, len(m.widths))
	if p.codec != nil {
		m.encoder = p.codec.Encoder(m.widths, m.arena.within("encoder"))
		m.sent = learn.NewMat(total(m.widths), p.Trials)
	}
	for i := range m.frames {
		m.frames[i] = make([]byte, Headroom+8*total(m.widths)*p.Trials)
	}
	m.inbox.init(p, spec, m.widths, &m.arena)
	m.inbox.weigh(spec.Row)
	m.meter.init(spec, m.cost.Cost, &m.arena)
	m.meter.aim(spec.Optimum)
	return m, nil
}

var asPlanned plan.Change

// start builds in a all that the agent learns, as it is before it has learnt anything.
func (m *Machine) start(a *arena, dim int) (learn.Mat, learn.Learner, error) {
	w := a.Mat("w", dim)
	if m.program.strategy.Common().Start == learn.StartOptimum {
		w.Fill(m.optimum)
	}
	learner, err := m.program.strategy.Learner(learn.Agent{Index: m.index, W: w, Cost: &m.cost, Arena: a.within("strategy")})
	return w, learner, err
}

// Amend applies a change, between one round's Combine and the next one's Send.
// It keeps the change's slices, and never writes to them.
func (m *Machine) Amend(change plan.Change) {
	if change.Row.Values == nil {
		change.Row = m.row
	}
	if change.Optimum == nil {
		change.Optimum = m.optimum
	}
	m.inbox.weigh(change.Row)
	m.meter.aim(change.Optimum)
	m.standing, m.rearrange = &change, 0
}

// Send adapts and returns the round's frame: Headroom free bytes and then the
// payload, which is empty if the agent is silent. The frame stays valid until
// the Send after next.
func (m *Machine) Send(round int) ([]byte, error) {
	if round >= m.rearrange {
		if err := m.arrange(round); err != nil {
			return nil, err
		}
	}
	desk := m.program.desk(m.index, round)
	defer m.program.desks.Put(desk)
	s := &desk.Step

	frame := m.frames[round%2]
	if m.disturbed && m.beginDisturbed(s) {
		return m.publish(frame[:Headroom]), nil
	}
	if m.encoder == nil {
		// The learner writes straight into the frame.
		m.sent = learn.Mat{Dim: total(m.widths), Lanes: s.Lanes, V: kernel.Floats(frame[Headroom:])}
	}
	m.point(m.sent)
	if err := m.learner.Send(s, m.slots); err != nil {
		return nil, err
	}
	if m.disturbed {
		m.distort(s)
	}
	if m.encoder != nil {
		frame = m.encoder.Encode(s, m.sent, frame[:Headroom])
		m.frames[round%2] = frame
	}
	return m.publish(frame), nil
}

// point says where the agent's own vectors of this round are.
func (m *Machine) point(stacked learn.Mat) {
	for slot := range m.slots {
		m.slots[slot] = slotOf(stacked, m.widths, slot)
	}
}

func (m *Machine) publish(frame []byte) []byte {
	const odd = 0x9E3779B97F4A7C15
	m.hash = (bits.RotateLeft64(m.hash, 27) ^ xxh3.Hash(frame[Headroom:])) * odd
	m.tally.Published++
	m.tally.PayloadBytes += float64(len(frame) - Headroom)
	return frame
}

// Combine ends the round, and is then done with the payloads. Where the Program
// has Deadlines, a nil payload is one that came too late.
func (m *Machine) Combine(round int, payloads Payloads) error {
	m.inbox.desk = m.program.desk(m.index, round)
	defer m.program.desks.Put(m.inbox.desk)
	s := &m.inbox.desk.Step

	if m.disturbed {
		return m.combineDisturbed(s, payloads)
	}
	if err := m.inbox.fill(m.slots, m.widths, payloads); err != nil {
		return err
	}
	m.tally.Delivered += float64(len(payloads.Places))
	if err := m.learner.Combine(s, m.corrected()); err != nil {
		return err
	}
	m.meter.add(round, m.w)
	return nil
}

// corrected returns the inbox, with what the codec left out of the agent's own ψ put back.
func (m *Machine) corrected() learn.Inbox {
	if m.encoder == nil || m.disturbed && m.faults.distorted {
		return &m.inbox
	}
	return m.encoder.Correct(&m.inbox)
}

// Psi returns the first vector of the latest frame as neighbours read it, or
// nil if the agent was silent.
func (m *Machine) Psi() []float64 {
	if m.disturbed && m.faults.idle {
		return nil
	}
	return slotOf(m.sent, m.widths, 0).V
}

// Estimate returns w.
func (m *Machine) Estimate() learn.Mat { return m.w }

// Hash is a rolling hash of every payload sent. These systems forget, so the
// final estimate alone would hide a corrupted round.
func (m *Machine) Hash() uint64 { return m.hash }

// Tally returns the agent's counts so far.
func (m *Machine) Tally() plan.Tally {
	tally := m.tally
	tally.Faults = slices.Clone(tally.Faults)
	return tally
}

func total(widths []int) int {
	sum := 0
	for _, width := range widths {
		sum += width
	}
	return sum
}

func slotOf(stacked learn.Mat, widths []int, slot int) learn.Mat {
	from := total(widths[:slot])
	return stacked.Rows(from, from+widths[slot])
}
