package e2e

import (
	"bufio"
	"bytes"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/psimesh/psimesh/internal/testkit"
)

// faultyProxy stands on loopback between clients and a broker of the test's own.
type faultyProxy struct {
	address string
	// lossIn and lossOut are the percentages of messages that it drops, on their way to the clients and from them.
	lossIn, lossOut atomic.Int64
	delay           atomic.Int64 // of each read from the broker, in nanoseconds
	bytesPerSecond  atomic.Int64 // each way, for each client; 0 is no limit
}

func newFaultyProxy(t *testing.T, broker string) *faultyProxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	l := &faultyProxy{address: listener.Addr().String()}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			server, err := net.Dial("tcp", broker)
			if err != nil {
				_ = client.Close()
				continue
			}
			go l.relay(client, l.throttle(server, &l.delay), server, &l.lossIn)
			go l.relay(server, l.throttle(client, &atomic.Int64{}), client, &l.lossOut)
		}
	}()
	return l
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func (l *faultyProxy) throttle(from io.Reader, delay *atomic.Int64) io.Reader {
	var free time.Time
	return readerFunc(func(p []byte) (int, error) {
		n, err := from.Read(p[:min(len(p), 64<<10)])
		time.Sleep(time.Duration(delay.Load()))
		if rate := l.bytesPerSecond.Load(); rate > 0 {
			if idle := time.Now().Add(-100 * time.Millisecond); free.Before(idle) {
				free = idle
			}
			free = free.Add(time.Duration(n) * time.Second / time.Duration(rate))
			time.Sleep(time.Until(free))
		}
		return n, err
	})
}

// relay copies the NATS protocol, and drops whole messages. It closes both ends when either ends.
func (l *faultyProxy) relay(to io.WriteCloser, from io.Reader, source io.Closer, loss *atomic.Int64) {
	defer to.Close()
	defer source.Close()
	random, in := rand.New(rand.NewPCG(1, 2)), bufio.NewReaderSize(from, 64<<10)
	for {
		line, err := in.ReadBytes('\n')
		if err != nil {
			return
		}
		out, size := io.Writer(to), 0
		if words := bytes.Fields(line); len(words) > 1 && (string(words[0]) == "MSG" || string(words[0]) == "PUB") {
			size, _ = strconv.Atoi(string(words[len(words)-1]))
			size += len("\r\n")
			if random.Int64N(100) < loss.Load() {
				out = io.Discard
			}
		}
		if _, err := io.CopyN(out, io.MultiReader(bytes.NewReader(line), in), int64(len(line)+size)); err != nil {
			return
		}
	}
}
