package deploy

import (
	"errors"
	"fmt"
	"io"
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
	pingInterval  = 2 * time.Second
	// A write blocks once a cut network has filled its buffers, and holds the publisher until this has passed.
	writeTimeout = 2 * time.Second
	flushTimeout = time.Second
	// A machine that starts many processes at once is slow to shake hands.
	connectTimeout = 5 * time.Second
)

// connect dials one of the comma-separated URLs, and from then on reconnects
// for as long as it takes.
func connect(urls string, log *zap.Logger, options ...nats.Option) (*NATSBus, error) {
	b := &NATSBus{live: map[*nats.Subscription]struct{}{}}
	defaults := []nats.Option{
		nats.MaxReconnects(-1), nats.ReconnectWait(reconnectWait), nats.ReconnectJitter(reconnectWait, reconnectWait),
		nats.Timeout(connectTimeout), nats.PingInterval(pingInterval), nats.IgnoreAuthErrorAbort(), nats.NoCallbacksAfterClientClose(),
		nats.FlusherTimeout(writeTimeout), nats.ReconnectOnFlusherError(),
		// Subjects are made in package proto, from a name that it has checked.
		nats.SkipSubjectValidation(),
		// All that matters is sent again anyway.
		nats.ReconnectBufSize(-1),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			b.reconnecting.Store(true)
			log.Warn("lost the broker; reconnecting", zap.Error(err))
		}),
		nats.ReconnectHandler(func(c *nats.Conn) {
			b.reconnecting.Store(false)
			log.Info("reconnected", zap.String("broker", c.ConnectedAddr()))
		}),
		nats.ClosedHandler(func(*nats.Conn) { b.reconnecting.Store(false) }),
		nats.ErrorHandler(func(_ *nats.Conn, s *nats.Subscription, err error) {
			if errors.Is(err, nats.ErrSlowConsumer) {
				b.suspect(s)
			}
			log.Warn("trouble with the broker", zap.Error(err))
		}),
	}
	var err error
	if b.conn, err = nats.Connect(urls, append(defaults, options...)...); err != nil {
		return nil, err
	}
	b.maxPayload = int(b.conn.MaxPayload())
	return b, nil
}

// NATSBus is a transport.Bus.
type NATSBus struct {
	conn       *nats.Conn
	maxPayload int
	// The client holds its lock while it dials, and a publisher would wait that long to lose its message.
	reconnecting atomic.Bool

	mu      sync.Mutex
	live    map[*nats.Subscription]struct{} // those that may have dropped messages
	dropped int64                           // by subscriptions that have ended
}

// unreachable tells a broker that is not up yet from one that will not have us.
func unreachable(err error) bool {
	if cause, ok := errors.AsType[*net.OpError](err); ok {
		return cause.Op != "remote error" // which is a TLS alert
	}
	return errors.Is(err, nats.ErrNoServers) || errors.Is(err, nats.ErrTimeout) || errors.Is(err, io.EOF)
}

// Connected reports whether the broker is within reach just now.
func (b *NATSBus) Connected() bool { return b.conn.IsConnected() }

// ServerName is what the broker calls itself.
func (b *NATSBus) ServerName() string { return b.conn.ConnectedServerName() }

// Publish implements transport.Bus.
func (b *NATSBus) Publish(subject string, data []byte) error {
	if b.reconnecting.Load() {
		return nil
	}
	err := b.conn.Publish(subject, data)
	if errors.Is(err, nats.ErrConnectionClosed) || errors.Is(err, nats.ErrMaxPayload) {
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
func (b *NATSBus) MaxPayload() int { return b.maxPayload }

// Close implements transport.Bus.
func (b *NATSBus) Close() {
	if b.conn.IsConnected() {
		_ = b.conn.FlushTimeout(flushTimeout) // nothing depends on these last messages
	}
	b.conn.Close()
}
