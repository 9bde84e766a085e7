package link

import (
	"encoding/binary"
	"errors"
	"sort"
)

// An addressed payload holds a message for each of some receivers. It begins
// with their number. Each message has its receiver and its length before it,
// and is padded so that the next one's floats are aligned.
const (
	countBytes   = 8
	addressBytes = 8
)

var errMalformed = errors.New("its messages are not addressed, and if one learner has SendTo, all must")

// Addressed builds such a payload, at the end of a frame.
type Addressed struct {
	Frame []byte
	start int // of the payload
	last  int // the start of the latest message's address
}

// NewAddressed starts a payload without messages.
func NewAddressed(frame []byte) Addressed {
	return Addressed{Frame: binary.LittleEndian.AppendUint64(frame, 0), start: len(frame)}
}

// Begin starts a message. Append it to Frame, and then call End.
func (a *Addressed) Begin(to int) {
	a.last = len(a.Frame)
	a.Frame = binary.LittleEndian.AppendUint64(a.Frame, uint64(to))
}

// End completes the message.
func (a *Addressed) End() {
	le := binary.LittleEndian
	size := len(a.Frame) - a.last - addressBytes
	le.PutUint32(a.Frame[a.last+4:], uint32(size))
	le.PutUint64(a.Frame[a.start:], le.Uint64(a.Frame[a.start:])+1)
	a.Frame = append(a.Frame, make([]byte, padded(size)-size)...)
}

func padded(size int) int { return (size + 7) &^ 7 }

// MessageTo returns an agent's message in an addressed payload, or nil if it has none. The messages
// must be of one size and in the order of their receivers, so that a hub's many receivers need not each read them all.
func MessageTo(agent int, payload []byte) ([]byte, error) {
	if len(payload) < countBytes {
		return nil, errMalformed
	}
	le := binary.LittleEndian
	count, messages := le.Uint64(payload), payload[countBytes:]
	if count == 0 {
		return nil, nil
	}
	if count > uint64(len(messages)/addressBytes) {
		return nil, errMalformed
	}
	size := int(le.Uint32(messages[4:]))
	stride := addressBytes + padded(size)
	if len(messages) != int(count)*stride {
		return nil, errMalformed
	}
	i, found := sort.Find(int(count), func(i int) int { return agent - int(le.Uint32(messages[i*stride:])) })
	if !found {
		return nil, nil
	}
	return messages[i*stride+addressBytes:][:size], nil
}

// EachMessageTo visits an agent's messages in an addressed payload, until visit fails.
func EachMessageTo(agent int, payload []byte, visit func([]byte) error) error {
	if len(payload) < countBytes {
		return errMalformed
	}
	le := binary.LittleEndian
	rest := payload[countBytes:]
	for range le.Uint64(payload) {
		if len(rest) < addressBytes {
			return errMalformed
		}
		to, size := int(le.Uint32(rest)), int(le.Uint32(rest[4:]))
		rest = rest[addressBytes:]
		if padded(size) > len(rest) {
			return errMalformed
		}
		if to == agent {
			if err := visit(rest[:size]); err != nil {
				return err
			}
		}
		rest = rest[padded(size):]
	}
	return nil
}
