package deploy

import (
	"errors"
	"net"
	"os"
	"sync/atomic"
	"time"
)

const (
	// A machine that starts many processes at once is slow to shake hands.
	connectTimeout = 5 * time.Second
	// A write that blocks is looked at once a period, and fails after maxStalls in which
	// not a byte has moved. A socket from which nothing comes either is given up sooner.
	stallPeriod = 500 * time.Millisecond
	maxStalls   = 60
)

// dialer makes a client's sockets, and notes their signs of life. The client's own
// test takes only a PONG for one, which on a slow link queues behind the frames.
type dialer struct {
	alive   atomic.Bool // since it was last cleared
	current atomic.Pointer[socket]
}

// Dial implements nats.CustomDialer.
func (d *dialer) Dial(network, address string) (net.Conn, error) {
	conn, err := net.DialTimeout(network, address, connectTimeout)
	if err != nil {
		return nil, err
	}
	s := &socket{conn, d}
	d.current.Store(s)
	return s, nil
}

// hangUp has the client connect again.
func (d *dialer) hangUp() {
	if s := d.current.Load(); s != nil {
		_ = s.Close() // it may be closed already
	}
}

type socket struct {
	net.Conn
	dialer *dialer
}

func (s *socket) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	if n > 0 {
		s.dialer.alive.Store(true)
	}
	return n, err
}

// Write takes as long as it must, while the bytes keep moving.
func (s *socket) Write(p []byte) (written int, err error) {
	for stalls, blocked := 0, false; ; blocked = true {
		if err := s.SetWriteDeadline(time.Now().Add(stallPeriod)); err != nil {
			return written, err
		}
		n, err := s.Conn.Write(p[written:])
		written += n
		stalls++
		if n > 0 && blocked {
			stalls = 0
			s.dialer.alive.Store(true) // only the other end can make room in a full buffer
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) || stalls >= maxStalls {
			return written, err
		}
	}
}
