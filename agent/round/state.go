package round

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/internal/num"
)

var errOtherState = errors.New("the checkpoint is of an agent with other state")

// Save returns the state between two rounds.
func (m *Machine) Save() []byte {
	var t tape
	m.record(&t)
	return t.data
}

// Restore takes a new machine to a saved state. Give it the Change that was in
// force then first, if there was one.
func (m *Machine) Restore(data []byte) error {
	t := tape{data: data, reading: true}
	m.record(&t)
	if t.broken || len(t.data) > 0 {
		return errOtherState
	}
	m.rearrange = 0
	return nil
}

// record lists the state once, for both saving and restoring.
func (m *Machine) record(t *tape) {
	t.word(&m.hash)
	t.integer(&m.restarted)
	c := &m.tally
	t.numbers(&c.Published, &c.PayloadBytes, &c.Delivered, &c.Dropped)
	for _, b := range m.arena.blocks {
		t.label(b.name, len(b.values))
		t.bytes(kernel.Bytes(b.values))
	}
	faulty := num.Bit[int32](m.faults != nil)
	if t.integer(&faulty); faulty == 0 {
		return
	}
	if t.reading {
		m.disturb()
	}
	t.numbers(&c.Overtaken, &c.Missed, &c.Replaced, &c.Stale, &c.AgeSum, &c.MaxAge, &c.Damped)
	each(t, &c.Faults, func(i int) {
		f := &c.Faults[i]
		t.numbers(&f.Seen, &f.Dropped, &f.Delayed, &f.DelaySum, &f.Altered, &f.Stalled)
	})
	m.cost.shift.Dim, m.cost.shift.Lanes = m.w.Dim, m.w.Lanes
	t.floats(&m.cost.shift.V)
	each(t, &m.faults.memories, func(i int) { t.integers(&m.faults.memories[i]) })
	for i := range m.faults.lines {
		m.faults.lines[i].record(t)
	}
}

func (l *line) record(t *tape) {
	t.floats(&l.held)
	t.integers(&l.stamps)
	each(t, &l.queue, func(i int) {
		p := &l.queue[i]
		t.integer(&p.sent)
		t.integer(&p.next)
		t.integers(&p.due)
		t.floats(&p.values)
	})
}

// tape writes values to data or, if reading, sets them from it.
type tape struct {
	data            []byte
	reading, broken bool
}

func (t *tape) bytes(b []byte) {
	if !t.reading {
		t.data = append(t.data, b...)
		return
	}
	n := copy(b, t.data)
	t.data, t.broken = t.data[n:], t.broken || n < len(b)
}

func (t *tape) word(v *uint64) {
	var b [8]byte
	binary.LittleEndian.PutUint64(b[:], *v)
	t.bytes(b[:])
	*v = binary.LittleEndian.Uint64(b[:])
}

func (t *tape) integer(v *int32) {
	var b [4]byte
	binary.LittleEndian.PutUint32(b[:], uint32(*v))
	t.bytes(b[:])
	*v = int32(binary.LittleEndian.Uint32(b[:]))
}

func (t *tape) numbers(values ...*float64) {
	for _, v := range values {
		bits := math.Float64bits(*v)
		t.word(&bits)
		*v = math.Float64frombits(bits)
	}
}

// label breaks a tape that was written with another name or size here.
func (t *tape) label(name string, size int) {
	found, n := []byte(name), int32(size)
	t.bytes(found)
	t.integer(&n)
	t.broken = t.broken || string(found) != name || n != int32(size)
}

func (t *tape) floats(s *[]float64) {
	length(t, s)
	t.bytes(kernel.Bytes(*s))
}

func (t *tape) integers(s *[]int32) { each(t, s, func(i int) { t.integer(&(*s)[i]) }) }

func each[T any](t *tape, s *[]T, visit func(i int)) {
	length(t, s)
	for i := range *s {
		visit(i)
	}
}

// length records the length of a slice, which a reading tape makes anew.
func length[T any](t *tape, s *[]T) {
	n := int32(len(*s))
	if t.integer(&n); !t.reading {
		return
	}
	if t.broken = t.broken || n < 0 || int(n) > len(t.data); t.broken || n == 0 {
		*s = nil
		return
	}
	*s = make([]T, n)
}
