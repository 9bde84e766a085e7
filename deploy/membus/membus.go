// Package membus is a bus within one process, for tests and large sweeps.
package membus

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/psimesh/psimesh/internal/transport"
)

// Broker connects buses. The zero value is ready to use.
type Broker struct {
	mu     sync.RWMutex
	queues map[string][]subscription
}

type subscription struct {
	bus   *bus
	queue chan *transport.Message
}

// Connect returns a bus that reaches all others of the broker.
func (b *Broker) Connect() transport.Bus { return &bus{broker: b} }

type bus struct {
	broker     *Broker
	overflowed atomic.Int64
}

func (b *bus) Publish(subject string, data []byte) error {
	b.Lend(subject, slices.Clone(data))
	return nil
}

func (b *bus) Lend(subject string, data []byte) {
	b.broker.mu.RLock()
	defer b.broker.mu.RUnlock()
	message := &transport.Message{Subject: subject, Data: data}
	var room [128]byte
	wildcard := append(append(room[:0], subject[:strings.LastIndexByte(subject, '.')+1]...), '*')
	for _, subscriptions := range [...][]subscription{b.broker.queues[subject], b.broker.queues[string(wildcard)]} {
		for _, s := range subscriptions {
			select {
			case s.queue <- message:
			default:
				s.bus.overflowed.Add(1)
			}
		}
	}
}

func (b *bus) Subscribe(queue chan *transport.Message, subjects ...string) (func(), error) {
	broker, mine := b.broker, subscription{b, queue}
	broker.mu.Lock()
	defer broker.mu.Unlock()
	if broker.queues == nil {
		broker.queues = map[string][]subscription{}
	}
	for _, subject := range subjects {
		broker.queues[subject] = append(broker.queues[subject], mine)
	}
	return func() {
		broker.mu.Lock()
		defer broker.mu.Unlock()
		for _, subject := range subjects {
			broker.queues[subject] = slices.DeleteFunc(broker.queues[subject], func(s subscription) bool { return s == mine })
			if len(broker.queues[subject]) == 0 {
				delete(broker.queues, subject)
			}
		}
	}, nil
}

// MaxPayload is that of NATS, so that large frames take the same path on both.
func (b *bus) MaxPayload() int   { return 1 << 20 }
func (b *bus) Overflowed() int64 { return b.overflowed.Load() }
func (b *bus) Close()            {}
