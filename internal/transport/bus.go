// Package transport is what the roles ask of a bus.
package transport

import (
	"time"

	"github.com/nats-io/nats.go"
)

// Message is what a subscription receives. Its Data is aligned to 8 bytes, and
// may be shared between subscribers, so it must not be written to. It is the NATS
// client's own type, so that the client can fill a queue with no goroutine between.
type Message = nats.Msg

// Lender is a Bus that can deliver a message without copying it.
type Lender interface {
	// Lend is Publish for data that stays as it is until every subscriber is done with it.
	Lend(subject string, data []byte)
}

// Bus carries messages at most once: any may be lost, and everything above it
// also survives doubling and reordering. It is safe for concurrent use.
type Bus interface {
	// Publish copies data. It fails only if the bus is of no further use.
	Publish(subject string, data []byte) error
	// Subscribe feeds the subjects' messages to queue until cancel is called.
	// A subject whose last token is * stands for all that differ only there.
	// What does not fit in the queue is dropped.
	Subscribe(queue chan *Message, subjects ...string) (cancel func(), err error)
	// MaxPayload is the size of the largest message. It may change with the broker's node.
	MaxPayload() int
	// Overflowed counts the messages dropped at a full queue.
	Overflowed() int64
	// Link returns how the connection stands. It never waits.
	Link() Link
	// Close sends what is still buffered, and disconnects.
	Close()
}

// Link is the state of a connection to the broker. The zero value is a sound one.
type Link struct {
	// Down says why the broker is out of reach just now, and Refusal names a
	// right or a limit that no waiting will mend. Each is a sentence, or empty.
	Down, Refusal string
	// RoundTrip is that of the latest ping, or the age of one that is overdue.
	RoundTrip                time.Duration
	Reconnects               int64
	SentBytes, ReceivedBytes int64 // of payload
}
