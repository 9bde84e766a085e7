package round

import (
	"encoding/binary"
	"math/bits"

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
}

// New builds an agent as it is before round 1.
func New(p *Program, spec plan.Agent) (*Machine, error) {
	m := &Machine{program: p, index: spec.Index, widths: p.strategy.Widths(spec.Shard.Dim), arena: arena{lanes: p.Trials}}
	m.w = m.arena.Mat("w", spec.Shard.Dim)
	if p.strategy.Common().Start == learn.StartOptimum {
		m.w.Fill(spec.Optimum)
	}
	cost, err := p.task.Cost(spec.Shard)
	if err != nil {
		return nil, err
	}
	agent := learn.Agent{Index: spec.Index, W: m.w, Cost: cost, Arena: m.arena.within("strategy")}
	if m.learner, err = p.strategy.Learner(agent); err != nil {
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
	m.inbox.init(p, spec, &m.arena)
	m.meter.init(spec, cost, &m.arena)
	m.Amend(plan.Change{Row: spec.Row, Optimum: spec.Optimum})
	return m, nil
}

// Amend applies a change, between one round's Combine and the next one's Send.
func (m *Machine) Amend(change plan.Change) {
	m.inbox.weigh(change.Row)
	m.meter.aim(change.Optimum)
}

// Send adapts and returns the round's frame: Headroom free bytes and then the
// payload, which is empty if the agent is silent. The frame stays valid until
// the Send after next.
func (m *Machine) Send(round int) ([]byte, error) {
	s := m.program.step(m.index, round)
	defer m.program.steps.Put(s)

	frame := m.frames[round%2]
	if m.encoder == nil {
		// The learner writes straight into the frame.
		m.sent = learn.Mat{Dim: total(m.widths), Lanes: s.Lanes, V: kernel.Floats(frame[Headroom:])}
	}
	for slot := range m.slots {
		m.slots[slot] = slotOf(m.sent, m.widths, slot)
	}
	if err := m.learner.Send(s, m.slots); err != nil {
		return nil, err
	}
	if m.encoder != nil {
		frame = m.encoder.Encode(s, m.sent, frame[:Headroom])
		m.frames[round%2] = frame
	}

	const odd = 0x9E3779B97F4A7C15
	m.hash = (bits.RotateLeft64(m.hash, 27) ^ xxh3.Hash(frame[Headroom:])) * odd
	m.tally.Published++
	m.tally.PayloadBytes += float64(len(frame) - Headroom)
	return frame, nil
}

// Combine ends the round, given each neighbour's payload in order. It keeps no
// reference to them.
func (m *Machine) Combine(round int, payloads [][]byte) error {
	s := m.program.step(m.index, round)
	defer m.program.steps.Put(s)

	if err := m.inbox.fill(m.slots, payloads); err != nil {
		return err
	}
	m.tally.Delivered += float64(len(payloads))
	if err := m.learner.Combine(s, &m.inbox); err != nil {
		return err
	}
	m.meter.add(round, m.w)
	return nil
}

// Psi returns the first vector of the latest frame as neighbours read it, or
// nil if the agent was silent.
func (m *Machine) Psi() []float64 { return slotOf(m.sent, m.widths, 0).V }

// Estimate returns w.
func (m *Machine) Estimate() learn.Mat { return m.w }

// Hash is a rolling hash of every payload sent. These systems forget, so the
// final estimate alone would hide a corrupted round.
func (m *Machine) Hash() uint64 { return m.hash }

// Tally returns the agent's counts so far.
func (m *Machine) Tally() plan.Tally { return m.tally }

// Save returns the state between two rounds.
func (m *Machine) Save() []byte {
	data := binary.LittleEndian.AppendUint64(nil, m.hash)
	for _, count := range m.counts() {
		data = append(data, kernel.Bytes([]float64{*count})...)
	}
	return m.arena.appendTo(data)
}

// Restore takes a new machine to a saved state. Give it the Change that was in
// force then first, if there was one.
func (m *Machine) Restore(data []byte) error {
	counts := m.counts()
	if len(data) < 8*(1+len(counts)) {
		return errOtherState
	}
	m.hash, data = binary.LittleEndian.Uint64(data), data[8:]
	for _, count := range counts {
		var value [1]float64
		data = data[copy(kernel.Bytes(value[:]), data):]
		*count = value[0]
	}
	return m.arena.restore(data)
}

func (m *Machine) counts() []*float64 {
	return []*float64{&m.tally.Published, &m.tally.PayloadBytes, &m.tally.Delivered, &m.tally.Dropped}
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
