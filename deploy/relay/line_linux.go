package relay

import (
	"net"
	"sync"
)

// mostBytes bounds a read, and what waits for a child beyond one read. A child
// that stops reading so holds the broker back, as it would on a socket.
const mostBytes = 64 << 10

// line is one child's connection.
type line struct {
	relay         *Relay
	child, broker net.Conn
	released      chan struct{}
	spokeIn       int // the latest such batch, under the relay's lock

	mu      sync.Mutex
	changed sync.Cond
	pending []byte // for the child
	ended   bool
}

func newLine(r *Relay, child, broker net.Conn) *line {
	l := &line{relay: r, child: child, broker: broker, released: make(chan struct{}, 1)}
	l.changed.L = &l.mu
	return l
}

// forward passes on at once what the child says.
func (l *line) forward() {
	l.relay.count(1)
	defer l.relay.count(-1)
	for buffer := make([]byte, mostBytes); ; {
		n, err := l.child.Read(buffer)
		if err == nil {
			_, err = l.broker.Write(buffer[:n])
		}
		if err != nil {
			return
		}
		l.relay.hear(l)
	}
}

// gather reads what the broker says. While it is held, the rest piles up in the broker.
func (l *line) gather() {
	for buffer := make([]byte, mostBytes); ; {
		n, err := l.broker.Read(buffer)
		if err != nil {
			return
		}
		l.mu.Lock()
		if len(l.pending) == 0 {
			l.mu.Unlock()
			l.relay.hold(l)
			l.mu.Lock()
		}
		for len(l.pending) >= mostBytes && !l.ended {
			l.changed.Wait()
		}
		l.pending = append(l.pending, buffer[:n]...)
		l.mu.Unlock()
		l.changed.Signal()
	}
}

// deliver is apart from gather, which cannot tell that a read was the last of
// many. The scheduler gets round to it once gather has to wait.
func (l *line) deliver() {
	for taken := []byte(nil); ; {
		l.mu.Lock()
		for len(l.pending) == 0 && !l.ended {
			l.changed.Wait()
		}
		taken, l.pending = l.pending, taken[:0]
		l.mu.Unlock()
		l.changed.Signal()
		if _, err := l.child.Write(taken); err != nil || len(taken) == 0 {
			return
		}
	}
}

func (l *line) hangUp() {
	closeAll(l.child, l.broker)
	l.mu.Lock()
	l.ended = true
	l.mu.Unlock()
	l.changed.Broadcast()
}
