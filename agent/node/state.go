package node

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/psimesh/psimesh/agent/internal/link"
	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/internal/num"
)

// A saved state is a byte for its version, and then what record lists, in that
// order, little-endian. It is nearly all floats, which are copied once. Journals
// hold states, so whatever is added to it needs a new version.
const stateVersion = 2

var errOtherState = errors.New("the checkpoint is of an agent with other state")

// Save returns the state between two rounds.
func (n *Node) Save() []byte {
	n.fetchReplicas()
	sizing := stateCodec{version: stateVersion}
	n.record(&sizing)
	writing := stateCodec{version: stateVersion, mode: write, data: make([]byte, 1, 1+sizing.size)}
	writing.data[0] = stateVersion
	n.record(&writing)
	return writing.data
}

// Restore takes a new node to a saved state. Give it the Change that was in
// force then first, if there was one.
func (n *Node) Restore(state []byte) error {
	if len(state) == 0 || state[0] > stateVersion {
		return errOtherState
	}
	c := stateCodec{version: state[0], mode: read, data: state[1:]}
	n.record(&c)
	if c.broken || len(c.data) > 0 {
		return errOtherState
	}
	n.shareReplicas()
	n.reviewFaults = 0
	if n.faults != nil {
		for i := range n.faults.links {
			n.faults.links[i].hit = true // what is held was not held for the clock alone
		}
	}
	return nil
}

// record lists the state once, for sizing, saving and restoring.
func (n *Node) record(c *stateCodec) {
	t := &n.tally
	c.word(&n.hash)
	c.integer(&n.restarted)
	c.numbers(&t.Published, &t.PayloadBytes, &t.Delivered, &t.Dropped)
	if c.version >= 2 {
		c.numbers(&t.LinkBytes)
		c.numbers(&t.Steady.Rounds, &t.Steady.FromOptimum, &t.Steady.TargetRounds, &t.Steady.FromTarget, &t.Steady.Excess)
	}
	for _, b := range n.arena.blocks {
		c.label(b.name, len(b.values))
		c.bytes(kernel.Bytes(b.values))
	}
	if n.timing != nil {
		c.numbers(&t.Late)
	}
	if n.reactor != nil {
		c.numbers(&t.Missed)
		n.reactor.record(c)
	}
	hasFaults := num.Bit[int32](n.faults != nil)
	c.integer(&hasFaults)
	if hasFaults == 0 {
		return
	}
	if c.mode == read {
		n.disturb()
	}
	c.numbers(&t.Overtaken, &t.Missed, &t.Replaced, &t.Stale, &t.AgeSum, &t.MaxAge, &t.Damped)
	each(c, &t.Faults, func(i int) {
		f := &t.Faults[i]
		c.numbers(&f.Seen, &f.Dropped, &f.Delayed, &f.DelaySum, &f.Altered, &f.Stalled)
	})
	n.cost.shift.Dim, n.cost.shift.Lanes = n.w.Dim, n.w.Lanes
	c.floats(&n.cost.shift.V)
	each(c, &n.faults.memories, func(i int) { c.integers(&n.faults.memories[i]) })
	for i := range n.faults.receivers {
		recordReceiver(c, &n.faults.receivers[i])
	}
}

func recordReceiver(c *stateCodec, r *link.Receiver) {
	c.floats(&r.Held)
	c.integers(&r.SentIn)
	each(c, &r.Queue, func(i int) {
		frame := &r.Queue[i]
		c.integer(&frame.SentIn)
		c.integer(&frame.Next)
		c.integers(&frame.Due)
		c.floats(&frame.Values)
	})
}

// What a stateCodec does with the values that it is shown.
const (
	measure = iota
	write
	read
)

type stateCodec struct {
	mode    int
	version byte
	data    []byte
	size    int
	broken  bool
}

func (c *stateCodec) bytes(b []byte) {
	switch c.mode {
	case measure:
		c.size += len(b)
	case write:
		c.data = append(c.data, b...)
	case read:
		n := copy(b, c.data)
		c.data = c.data[n:]
		c.broken = c.broken || n < len(b)
	}
}

func (c *stateCodec) word(v *uint64) {
	var b [8]byte
	binary.LittleEndian.PutUint64(b[:], *v)
	c.bytes(b[:])
	*v = binary.LittleEndian.Uint64(b[:])
}

func (c *stateCodec) integer(v *int32) {
	var b [4]byte
	binary.LittleEndian.PutUint32(b[:], uint32(*v))
	c.bytes(b[:])
	*v = int32(binary.LittleEndian.Uint32(b[:]))
}

func (c *stateCodec) numbers(values ...*float64) {
	for _, v := range values {
		bits := math.Float64bits(*v)
		c.word(&bits)
		*v = math.Float64frombits(bits)
	}
}

// label refuses a state that was written with another name or size here.
func (c *stateCodec) label(name string, size int) {
	found, n := []byte(name), int32(size)
	c.bytes(found)
	c.integer(&n)
	c.broken = c.broken || string(found) != name || n != int32(size)
}

func (c *stateCodec) floats(s *[]float64) {
	length(c, s)
	c.bytes(kernel.Bytes(*s))
}

func (c *stateCodec) integers(s *[]int32) { each(c, s, func(i int) { c.integer(&(*s)[i]) }) }

func each[T any](c *stateCodec, s *[]T, visit func(i int)) {
	length(c, s)
	for i := range *s {
		visit(i)
	}
}

// length records the length of a slice, which reading makes anew.
func length[T any](c *stateCodec, s *[]T) {
	n := int32(len(*s))
	c.integer(&n)
	if c.mode != read {
		return
	}
	c.broken = c.broken || n < 0 || int(n) > len(c.data)
	if c.broken || n == 0 {
		*s = nil
		return
	}
	*s = make([]T, n)
}
