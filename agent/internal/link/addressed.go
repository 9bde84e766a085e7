package link

import (
	"encoding/binary"
	"errors"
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

// MessageTo returns an agent's message in an addressed payload, or nil if it has none.
func MessageTo(agent int, payload []byte) (message []byte, err error) {
	err = EachMessageTo(agent, payload, func(found []byte) error {
		message = found
		return errFound
	})
	if message != nil {
		return message, nil
	}
	return nil, err
}

var errFound = errors.New("found")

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
