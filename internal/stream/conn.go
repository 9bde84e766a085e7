// Package stream carries messages of any size over a bus that loses some:
// each arrives once and in order, and a slow reader holds the writer back.
package stream

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/psimesh/psimesh/internal/transport"
)

const (
	firstPoll   = 20 * time.Millisecond
	slowestPoll = 500 * time.Millisecond
)

// Conn is one end of a two-way stream.
type Conn struct {
	bus      transport.Bus
	subject  string
	session  uint64
	packets  chan *transport.Message
	posts    chan []byte
	sends    chan []byte
	messages chan []byte
	done     <-chan struct{}
	buffer   []byte
	backlog  atomic.Int64
	cut      uint64 // packets that were sent in pieces
	joiner   joiner
}

// Open starts an end that lasts as long as ctx. The other end has the same
// session, and the two subjects the other way round. Either may open first.
func Open(ctx context.Context, bus transport.Bus, sendOn, receiveOn string, session uint64) (*Conn, error) {
	c := &Conn{
		bus: bus, subject: sendOn, session: session, done: ctx.Done(),
		packets: make(chan *transport.Message, 8*window),
		posts:   make(chan []byte), sends: make(chan []byte), messages: make(chan []byte),
	}
	unsubscribe, err := bus.Subscribe(c.packets, receiveOn)
	if err != nil {
		return nil, err
	}
	go func() {
		defer unsubscribe()
		c.run()
	}()
	return c, nil
}

// Messages delivers what the other end sent.
func (c *Conn) Messages() <-chan []byte { return c.messages }

// Each calls use for every message, until the Conn ends.
func (c *Conn) Each(use func([]byte)) {
	for {
		select {
		case message := <-c.messages:
			use(message)
		case <-c.done:
			return
		}
	}
}

// Send queues a message, once the backlog is short enough. The Conn keeps it.
func (c *Conn) Send(ctx context.Context, message []byte) error {
	select {
	case c.sends <- message:
		return nil
	case <-c.done:
		return context.Canceled
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Post is Send without the wait, for a writer whose own protocol bounds how
// much it has under way.
func (c *Conn) Post(message []byte) {
	select {
	case c.posts <- message:
	case <-c.done:
	}
}

// Backlog returns about how many bytes are queued, and not yet at the other end.
func (c *Conn) Backlog() int64 { return c.backlog.Load() }

func (c *Conn) run() {
	var out sender
	in := receiver{owesRewind: true} // whatever came before this end opened is lost
	patience, polling := firstPoll, false
	poll := time.NewTimer(time.Hour)
	defer poll.Stop()
	for {
		in.assemble()
		for p, ok := out.pop(); ok; p, ok = out.pop() {
			c.publish(p)
		}
		if len(c.packets) == 0 {
			if p, owed := in.answer(); owed {
				c.publish(p)
			}
		}
		if len(out.queue) > 0 && !polling {
			poll.Reset(patience)
			polling = true
		}

		c.backlog.Store(int64(out.bytes))
		sends, messages := c.sends, c.messages
		if out.bytes >= windowBytes {
			sends = nil
		}
		if !in.whole {
			messages = nil
		}
		select {
		case message := <-sends:
			out.push(message, c.packetBytes())
		case message := <-c.posts:
			out.push(message, c.packetBytes())
		case messages <- in.message:
			in.message = nil
			in.whole = false
		case message := <-c.packets:
			p, ok := c.read(message.Data)
			switch {
			case !ok:
			case p.kind < kindAck:
				in.accept(p)
			case out.acknowledge(p):
				patience = firstPoll
				polling = false
			}
		case <-poll.C:
			polling = false
			if len(out.queue) > 0 {
				c.publish(out.poll())
				patience = min(2*patience, slowestPoll)
			}
		case <-c.done:
			return
		}
	}
}

func (c *Conn) packetBytes() int { return min(maxPacketBytes, c.bus.MaxPayload()-headerSize) }

func (c *Conn) read(message []byte) (packet, bool) {
	p, ok := parse(message, c.session)
	if ok && p.kind >= kindPiece {
		return parse(c.joiner.add(p), c.session)
	}
	return p, ok
}

func (c *Conn) publish(p packet) {
	packets := []packet{p}
	if size := c.packetBytes(); len(p.data) > size {
		c.cut++
		packets = pieces(p.appendTo(nil, c.session), c.cut, size)
	}
	for _, p := range packets {
		c.buffer = p.appendTo(c.buffer[:0], c.session)
		// A dead bus also fails the owner's heartbeat, which is where it is reported.
		_ = c.bus.Publish(c.subject, c.buffer)
	}
}
