package deploy

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"

	"github.com/psimesh/psimesh/internal/transport"
)

const (
	reconnectWait = 100 * time.Millisecond
	flushTimeout  = time.Second
)

// connect dials one of the comma-separated URLs, and from then on reconnects
// for as long as it takes. Without URLs, an option must supply the connection.
func connect(urls string, log *zap.Logger, options ...nats.Option) (*NATSBus, error) {
	b := &NATSBus{urls: cmp.Or(urls, "this process"), closed: make(chan struct{}), live: map[*nats.Subscription]struct{}{}}
	b.LogTo(log)
	sockets := &dialer{}
	defaults := []nats.Option{
		nats.MaxReconnects(-1), nats.ReconnectWait(reconnectWait), nats.ReconnectJitter(reconnectWait, reconnectWait),
		nats.Timeout(connectTimeout), nats.IgnoreAuthErrorAbort(), nats.NoCallbacksAfterClientClose(),
		// The sockets tell a dead broker from a slow link, which the client's timeouts do not.
		nats.SetCustomDialer(sockets), nats.FlusherTimeout(0), nats.MaxPingsOutstanding(math.MaxInt32), nats.ReconnectOnFlusherError(),
		// Subjects are made in package proto, from a name that it has checked.
		nats.SkipSubjectValidation(),
		// All that matters is sent again anyway.
		nats.ReconnectBufSize(-1),
		nats.DisconnectErrHandler(b.onDisconnect), nats.ReconnectHandler(b.onReconnect), nats.ClosedHandler(b.onClose), nats.ErrorHandler(b.onError),
	}
	conn, err := nats.Connect(urls, append(defaults, options...)...)
	if err != nil {
		return nil, err
	}
	b.conn = conn
	b.awaitLimit(conn)
	go b.ping()
	if urls != "" {
		go b.watch(sockets)
	}
	return b, nil
}

// NATSBus is a transport.Bus.
type NATSBus struct {
	conn       *nats.Conn
	urls       string
	log        atomic.Pointer[zap.Logger]
	maxPayload atomic.Int64
	// The client holds its lock while it dials, and a publisher would wait that long to lose its message.
	reconnecting atomic.Bool
	closed       chan struct{}
	closing      sync.Once

	mu         sync.Mutex
	link       transport.Link
	pingSent   time.Time // zero once it is answered
	quietTicks int
	loweredAt  time.Time                       // when the limit on payloads last fell
	live       map[*nats.Subscription]struct{} // those that may have dropped messages
	dropped    int64                           // by subscriptions that have ended
}

// awaitLimit makes a round trip, since an account's own limit comes after the handshake.
func (b *NATSBus) awaitLimit(conn *nats.Conn) {
	_ = conn.FlushTimeout(connectTimeout) // each ping reads the limit again
	b.readLimit(conn)
}

func (b *NATSBus) readLimit(conn *nats.Conn) {
	if limit := conn.MaxPayload(); b.maxPayload.Swap(limit) > limit {
		b.update(func() { b.loweredAt = time.Now() })
	}
}

// tooLarge takes a message that was cut to an earlier limit for a lost one.
func (b *NATSBus) tooLarge(subject string, size int) error {
	b.readLimit(b.conn)
	b.mu.Lock()
	defer b.mu.Unlock()
	if time.Since(b.loweredAt) < connectTimeout {
		return nil
	}
	return fmt.Errorf("a message of %d bytes on %s is over the broker's limit, max_payload, of %d", size, subject, b.MaxPayload())
}

// unreachable tells a broker that is not up yet from one that will not have us.
func unreachable(err error) bool {
	if cause, ok := errors.AsType[*net.OpError](err); ok {
		return cause.Op != "remote error" // which is a TLS alert
	}
	return errors.Is(err, nats.ErrNoServers) || errors.Is(err, nats.ErrTimeout) || errors.Is(err, io.EOF)
}

// LogTo changes where the bus tells of its connection.
func (b *NATSBus) LogTo(log *zap.Logger) { b.log.Store(log) }

// ServerName is what the broker calls itself.
func (b *NATSBus) ServerName() string { return b.conn.ConnectedServerName() }

// Publish implements transport.Bus.
func (b *NATSBus) Publish(subject string, data []byte) error {
	if b.reconnecting.Load() {
		return nil
	}
	switch err := b.conn.Publish(subject, data); {
	case err == nil:
	case errors.Is(err, nats.ErrMaxPayload):
		return b.tooLarge(subject, len(data))
	case errors.Is(err, nats.ErrConnectionClosed):
		return fmt.Errorf("publishing to NATS: %w", errors.Join(err, b.conn.LastError()))
	}
	return nil // any other failure is a lost message
}

// Subscribe implements transport.Bus.
func (b *NATSBus) Subscribe(queue chan *transport.Message, subjects ...string) (func(), error) {
	subscriptions := make([]*nats.Subscription, 0, len(subjects))
	cancel := func() {
		for _, s := range subscriptions {
			b.retire(s)
			_ = s.Unsubscribe() // fails only on a closed connection
		}
	}
	for _, subject := range subjects {
		s, err := b.conn.ChanSubscribe(subject, queue)
		if err != nil {
			cancel()
			return nil, fmt.Errorf("subscribing to %s: %w", subject, err)
		}
		subscriptions = append(subscriptions, s)
	}
	// Waiting for the broker spares resends. Without it they still set things right.
	if b.conn.IsConnected() {
		_ = b.conn.FlushTimeout(flushTimeout)
	}
	return cancel, nil
}

// suspect notes a subscription that the client has called a slow consumer.
func (b *NATSBus) suspect(s *nats.Subscription) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.live[s] = struct{}{}
}

func (b *NATSBus) retire(s *nats.Subscription) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.live, s)
	b.dropped += dropped(s)
}

// Overflowed implements transport.Bus.
func (b *NATSBus) Overflowed() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	total := b.dropped
	for s := range b.live {
		total += dropped(s)
	}
	return total
}

func dropped(s *nats.Subscription) int64 {
	count, _ := s.Dropped()
	return int64(max(count, 0))
}

// MaxPayload implements transport.Bus.
func (b *NATSBus) MaxPayload() int { return int(b.maxPayload.Load()) }

// Close implements transport.Bus.
func (b *NATSBus) Close() {
	defer b.closing.Do(func() { close(b.closed) }) // until then a write that blocks is watched
	if b.conn.IsConnected() {
		_ = b.conn.FlushTimeout(flushTimeout) // nothing depends on these last messages
	}
	b.conn.Close()
}
