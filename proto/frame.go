package proto

import (
	"encoding/binary"
	"iter"

	"github.com/psimesh/psimesh/proto/plan"
)

const (
	// HeaderSize keeps the floats that follow aligned for vector loads.
	HeaderSize = 32
	// MaxFrameBytes bounds what one agent sends in one exchange.
	MaxFrameBytes = 1 << 30
)

// Header starts every message on an agent's subject. A frame that is too large
// for one message travels in parts. A header of no parts is a notice that the
// frame was published before.
type Header struct {
	Incarnation uint16 // of the sender's host, on the wall clock; in a notice, the Want's Attempt
	Epoch       uint32
	Agent       int
	plan.Exchange
	Part, Parts  int
	Offset, Size int // where this part goes in the payload, and the whole payload's bytes
}

// Put writes h to the start of message.
func (h *Header) Put(message []byte) {
	le := binary.LittleEndian
	message[0] = Version
	message[1] = byte(h.Step)
	le.PutUint16(message[2:], h.Incarnation)
	le.PutUint32(message[4:], h.Epoch)
	for i, field := range [...]int{h.Agent, h.Round, h.Part, h.Parts, h.Offset, h.Size} {
		le.PutUint32(message[8+4*i:], uint32(field))
	}
}

// Read sets h from a message, and reports whether that is a well-formed part or notice.
func (h *Header) Read(message []byte) bool {
	if len(message) < HeaderSize || message[0] != Version {
		return false
	}
	field := func(i int) int { return int(binary.LittleEndian.Uint32(message[8+4*i:])) }
	h.Incarnation = binary.LittleEndian.Uint16(message[2:])
	h.Epoch = binary.LittleEndian.Uint32(message[4:])
	h.Agent = field(0)
	h.Round, h.Step = field(1), int(message[1])
	h.Part, h.Parts = field(2), field(3)
	h.Offset, h.Size = field(4), field(5)
	return h.Part < max(h.Parts, 1) && h.Parts <= h.Size+1 && h.Size <= MaxFrameBytes && h.Offset+len(message)-HeaderSize <= h.Size
}

// Notice returns the message which says that h's frame was published before.
func (h Header) Notice() []byte {
	h.Parts, h.Size = 0, 0
	message := make([]byte, HeaderSize)
	h.Put(message)
	return message
}

// Split yields a frame's payload as messages of at most limit bytes, from the
// one that holds h.Offset on. Each is valid until the next.
func (h Header) Split(payload []byte, limit int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		room := limit - HeaderSize
		h.Parts = max((len(payload)+room-1)/room, 1)
		h.Size = len(payload)
		message := make([]byte, HeaderSize, HeaderSize+min(room, len(payload)))
		for h.Part = h.Offset / room; h.Part < h.Parts; h.Part++ {
			h.Offset = h.Part * room
			h.Put(message)
			if !yield(append(message, payload[h.Offset:min(h.Offset+room, len(payload))]...)) {
				return
			}
		}
	}
}

// Want asks after one frame. It gets a notice if the frame has been published,
// and only one that is known to be Lost gets the frame again.
type Want struct {
	Agent int
	plan.Exchange
	Lost bool
	// Offset is how many of the payload's first bytes have come, and need not be sent again.
	Offset int
	// Attempt counts the asker's requests for lost frames of this agent. The notice repeats it.
	Attempt uint16
}

// Wants is a request to one host.
type Wants struct {
	Epoch  uint32
	Frames []Want
}
