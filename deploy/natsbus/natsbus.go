// Package natsbus is the bus over NATS.
package natsbus

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"

	"github.com/psimesh/psimesh/proto"
)

const (
	reconnectWait = 100 * time.Millisecond
	pingInterval  = 2 * time.Second
	flushTimeout  = time.Second
)

// Connect dials one of the comma-separated URLs, and from then on reconnects
// for as long as it takes.
func Connect(urls string, log *zap.Logger, options ...nats.Option) (proto.Bus, error) {
	b := &bus{live: map[*nats.Subscription]struct{}{}}
	defaults := []nats.Option{
		nats.MaxReconnects(-1), nats.ReconnectWait(reconnectWait), nats.ReconnectJitter(reconnectWait, reconnectWait),
		nats.PingInterval(pingInterval), nats.IgnoreAuthErrorAbort(), nats.NoCallbacksAfterClientClose(),
		// All that matters is sent again anyway.
		nats.ReconnectBufSize(-1),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { log.Warn("lost the broker; reconnecting", zap.Error(err)) }),
		nats.ReconnectHandler(func(c *nats.Conn) { log.Info("reconnected", zap.String("broker", c.ConnectedAddr())) }),
		nats.ErrorHandler(func(_ *nats.Conn, s *nats.Subscription, err error) {
			if errors.Is(err, nats.ErrSlowConsumer) {
				b.suspect(s)
			}
			log.Warn("trouble with the broker", zap.Error(err))
		}),
	}
	var err error
	if b.conn, err = nats.Connect(urls, append(defaults, options...)...); err != nil {
		return nil, fmt.Errorf("connecting to NATS: %w", err)
	}
	b.maxPayload = int(b.conn.MaxPayload())
	return b, nil
}

type bus struct {
	conn       *nats.Conn
	maxPayload int

	mu      sync.Mutex
	live    map[*nats.Subscription]struct{} // those that may have dropped messages
	dropped int64                           // by subscriptions that have ended
}

func (b *bus) Publish(subject string, data []byte) error {
	err := b.conn.Publish(subject, data)
	if errors.Is(err, nats.ErrConnectionClosed) || errors.Is(err, nats.ErrMaxPayload) {
		return fmt.Errorf("publishing to NATS: %w", errors.Join(err, b.conn.LastError()))
	}
	return nil // any other failure is a lost message
}

func (b *bus) Subscribe(queue chan *proto.Message, subjects ...string) (func(), error) {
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
func (b *bus) suspect(s *nats.Subscription) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.live[s] = struct{}{}
}

func (b *bus) retire(s *nats.Subscription) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.live, s)
	b.dropped += dropped(s)
}

func (b *bus) Overflowed() int64 {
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

func (b *bus) MaxPayload() int { return b.maxPayload }

func (b *bus) Close() {
	if b.conn.IsConnected() {
		_ = b.conn.FlushTimeout(flushTimeout) // nothing depends on these last messages
	}
	b.conn.Close()
}
