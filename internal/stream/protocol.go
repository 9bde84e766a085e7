package stream

import (
	"encoding/binary"
	"slices"
)

// A packet is a kind, an attempt, a session and two numbers, and then any data.
const headerSize = 32

const (
	kindPart   = iota // numbers: sequence, the message's bytes from here on
	kindLast          // the same, and it ends a message
	kindPoll          // "tell me what you have"; numbers: how many were sent
	kindAck           // numbers: received, consumed
	kindRewind        // the same, and everything after was lost
	kindPiece         // of a packet; numbers: its id, the offset
	kindLastPiece
)

type packet struct {
	kind byte
	// attempt counts the sender's rewinds. A rewind gives that of the packet which showed the loss.
	attempt       uint32
	first, second uint64
	data          []byte
}

func (p packet) appendTo(buffer []byte, session uint64) []byte {
	for _, word := range [...]uint64{uint64(p.kind) | uint64(p.attempt)<<32, session, p.first, p.second} {
		buffer = binary.LittleEndian.AppendUint64(buffer, word)
	}
	return append(buffer, p.data...)
}

func parse(message []byte, session uint64) (packet, bool) {
	le := binary.LittleEndian
	if len(message) < headerSize || le.Uint64(message[8:]) != session {
		return packet{}, false
	}
	return packet{message[0], le.Uint32(message[4:]), le.Uint64(message[16:]), le.Uint64(message[24:]), message[headerSize:]}, true
}

// window bounds the packets that are sent but not consumed, and with them the
// memory at the receiver and in the broker.
const (
	window         = 32
	maxPacketBytes = 128 << 10
	windowBytes    = window * maxPacketBytes
)

// sender is go-back-N. It never resends on a timer: it polls, and resends what
// the answer shows to be lost. A slow receiver so costs no extra traffic.
//
// A broker cuts off a client whose link cannot take what is sent to it. So, as
// in TCP, each loss halves the bytes under way, and they grow back slowly.
type sender struct {
	queue    []packet // from sequence `received` on
	received uint64
	consumed uint64
	next     uint64
	bytes    int
	attempt  uint32
	withheld int // of the window's bytes, after losses
}

func (s *sender) push(message []byte, packetBytes int) {
	s.bytes += len(message)
	for kind := byte(kindPart); kind == kindPart; {
		size := min(len(message), packetBytes)
		if size == len(message) {
			kind = kindLast
		}
		s.queue = append(s.queue, packet{kind: kind, first: s.received + uint64(len(s.queue)), second: uint64(len(message)), data: message[:size]})
		message = message[size:]
	}
}

func (s *sender) pop() (packet, bool) {
	if s.next-s.received >= uint64(len(s.queue)) || s.next >= s.consumed+window {
		return packet{}, false
	}
	underWay := 0
	for _, p := range s.queue[:s.next-s.received] {
		underWay += len(p.data)
	}
	if underWay >= windowBytes-s.withheld {
		return packet{}, false
	}
	p := s.queue[s.next-s.received]
	p.attempt = s.attempt
	s.next++
	return p, true
}

func (s *sender) poll() packet { return packet{kind: kindPoll, attempt: s.attempt, first: s.next} }

// acknowledge reports whether the receiver has got further.
func (s *sender) acknowledge(p packet) bool {
	if p.first < s.received || p.first-s.received > uint64(len(s.queue)) {
		return false
	}
	further := p.first > s.received || p.second > s.consumed
	for ; s.received < p.first; s.received++ {
		s.bytes -= len(s.queue[0].data)
		s.withheld = max(s.withheld-len(s.queue[0].data)/8, 0)
		s.queue[0], s.queue = packet{}, s.queue[1:]
	}
	s.consumed = max(s.consumed, p.second)
	s.next = max(s.next, s.received)
	// Several answers may tell of one loss, and only the first is heeded.
	if p.kind == kindRewind && p.attempt == s.attempt && s.next > s.received {
		s.next = s.received
		s.attempt++
		s.withheld = windowBytes - max((windowBytes-s.withheld)/2, maxPacketBytes)
	}
	return further
}

// mostRoomAhead bounds the memory that a packet can claim for the rest of its message.
const mostRoomAhead = 256 << 20

type receiver struct {
	queue    []packet
	received uint64
	consumed uint64
	message  []byte
	whole    bool

	owesAck, owesRewind bool
	sawGap              bool
	attempt             uint32 // the latest that showed a loss
}

func (r *receiver) accept(p packet) {
	switch {
	case p.kind == kindPoll:
		// On a slow link polls queue up, and what was sent after one is not lost.
		r.owesAck = true
		if p.first > r.received {
			r.noteLoss(p)
		}
	case p.first == r.received && len(r.queue) < window:
		r.queue = append(r.queue, p)
		r.received++
		r.owesAck = true
		r.sawGap = false
	case p.first > r.received && (!r.sawGap || p.attempt > r.attempt):
		r.noteLoss(p)
	}
}

func (r *receiver) noteLoss(shownBy packet) {
	r.owesRewind = true
	r.sawGap = true
	r.attempt = max(r.attempt, shownBy.attempt)
}

// assemble consumes packets until a message is whole.
func (r *receiver) assemble() {
	for !r.whole && len(r.queue) > 0 {
		p := r.queue[0]
		r.queue[0], r.queue = packet{}, r.queue[1:]
		r.whole = p.kind == kindLast
		if r.whole && r.message == nil {
			r.message = p.data
		} else {
			r.message = append(slices.Grow(r.message, int(min(p.second, mostRoomAhead))), p.data...)
		}
		r.consumed++
		r.owesAck = true
	}
}

func (r *receiver) answer() (packet, bool) {
	p, owed := packet{kind: kindAck, attempt: r.attempt, first: r.received, second: r.consumed}, r.owesAck || r.owesRewind
	if r.owesRewind {
		p.kind = kindRewind
	}
	r.owesAck = false
	r.owesRewind = false
	return p, owed
}
