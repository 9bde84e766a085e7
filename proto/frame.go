package proto

import "encoding/binary"

const (
	// HeaderSize keeps the floats that follow aligned for vector loads.
	HeaderSize = 32
	// MaxFrameBytes bounds what one agent sends in one round.
	MaxFrameBytes = 1 << 30
)

// How a frame's payload is written.
const (
	EncodingPlain      = 0 // little-endian float64s
	EncodingCompressed = 1 // by the scenario's codec
)

// Header starts every message on an agent's subject. A frame that is too large
// for one message travels in parts.
type Header struct {
	Encoding     uint8
	Incarnation  uint16 // of the sender's host, on the wall clock
	Epoch        uint32
	Agent, Round int
	Part, Parts  int
	Offset, Size int // where this part goes in the payload, and the whole payload's bytes
}

// Put writes h to the start of message.
func (h *Header) Put(message []byte) {
	le := binary.LittleEndian
	message[0], message[1] = Version, h.Encoding
	le.PutUint16(message[2:], h.Incarnation)
	le.PutUint32(message[4:], h.Epoch)
	for i, field := range [...]int{h.Agent, h.Round, h.Part, h.Parts, h.Offset, h.Size} {
		le.PutUint32(message[8+4*i:], uint32(field))
	}
}

// Read sets h from a message, and reports whether that is a well-formed part.
func (h *Header) Read(message []byte) bool {
	if len(message) < HeaderSize || message[0] != Version {
		return false
	}
	field := func(i int) int { return int(binary.LittleEndian.Uint32(message[8+4*i:])) }
	h.Encoding, h.Incarnation, h.Epoch = message[1], binary.LittleEndian.Uint16(message[2:]), binary.LittleEndian.Uint32(message[4:])
	h.Agent, h.Round, h.Part, h.Parts, h.Offset, h.Size = field(0), field(1), field(2), field(3), field(4), field(5)
	return h.Part < h.Parts && h.Parts <= h.Size+1 && h.Size <= MaxFrameBytes && h.Offset+len(message)-HeaderSize <= h.Size
}

// Want asks for one frame again.
type Want struct{ Agent, Round int }

// Wants is a request to one host.
type Wants struct {
	Epoch  uint32
	Frames []Want
}
