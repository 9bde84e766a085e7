package relay

import (
	"net"
	"os"
	"sync"
	"time"
)

// Supported reports whether the package works on this system.
const Supported = true

const (
	// lull is how long no further child must have spoken for a batch to end. Each
	// counts once in a batch, so none waits longer than a lull for each child.
	lull = 80 * time.Microsecond
	// moment lets the broker route what it has just read.
	moment = 5 * time.Microsecond
)

// Relay serves any number of children.
type Relay struct {
	dial    func() (net.Conn, error)
	alarm   *alarm
	begun   chan struct{} // a batch has its first line
	closed  chan struct{}
	running sync.WaitGroup

	mu       sync.Mutex
	lines    int
	batch    int // counts from 1
	speakers int // in this batch
	held     []*line
}

// New starts a relay, which dials the broker once for each child.
func New(dial func() (net.Conn, error)) (*Relay, error) {
	alarm, err := newAlarm()
	if err != nil {
		return nil, err
	}
	r := &Relay{dial: dial, alarm: alarm, batch: 1, begun: make(chan struct{}, 1), closed: make(chan struct{})}
	r.running.Go(r.endBatches)
	return r, nil
}

// Attach returns the files for a child to inherit, as its first extra ones. The
// line lasts until the broker hangs up, or the last copy of the files is closed.
func (r *Relay) Attach() ([]*os.File, error) {
	child, childEnds, err := openPipes()
	if err != nil {
		return nil, err
	}
	broker, err := r.dial()
	if err != nil {
		closeAll(child, childEnds[0], childEnds[1])
		return nil, err
	}
	l := newLine(r, child, broker)
	for _, carry := range []func(){l.forward, l.gather, l.deliver} {
		r.running.Go(func() {
			defer l.hangUp()
			carry()
		})
	}
	return childEnds, nil
}

// Close waits for all lines to end, which they do with their children.
func (r *Relay) Close() {
	close(r.closed)
	r.running.Wait()
	closeAll(r.alarm)
}

func (r *Relay) count(lines int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lines += lines
}

// hear notes that a child has spoken. Once all have, there is no lull to wait for.
func (r *Relay) hear(l *line) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if l.spokeIn == r.batch {
		return
	}
	l.spokeIn = r.batch
	if r.speakers++; r.speakers == r.lines {
		r.alarm.set(moment)
	}
}

// hold keeps a line back until the batch ends.
func (r *Relay) hold(l *line) {
	r.mu.Lock()
	if r.held = append(r.held, l); len(r.held) == 1 {
		signal(r.begun)
	}
	r.mu.Unlock()
	select {
	case <-l.released:
	case <-r.closed:
	}
}

func (r *Relay) endBatches() {
	var batch []*line
	for {
		select {
		case <-r.begun:
		case <-r.closed:
			return
		}
		r.mu.Lock()
		for heard := -1; heard < r.speakers && r.speakers < r.lines; {
			heard = r.speakers
			r.mu.Unlock()
			r.alarm.sleep(lull)
			r.mu.Lock()
		}
		batch, r.held = r.held, batch[:0]
		r.batch, r.speakers = r.batch+1, 0
		r.mu.Unlock()
		for _, l := range batch {
			signal(l.released)
		}
	}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
