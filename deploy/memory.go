package deploy

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/psimesh/psimesh/internal/transport"
)

// MemoryBroker connects buses within one process. The zero value is ready to use.
type MemoryBroker struct {
	mu     sync.RWMutex
	queues map[string][]subscription
}

type subscription struct {
	bus   *memoryBus
	queue chan *transport.Message
}

// Connect returns a bus that reaches all others of the broker.
func (b *MemoryBroker) Connect() transport.Bus { return &memoryBus{broker: b} }

type memoryBus struct {
	broker     *MemoryBroker
	overflowed atomic.Int64
}

func (b *memoryBus) Publish(subject string, data []byte) error {
	b.Lend(subject, slices.Clone(data))
	return nil
}

func (b *memoryBus) Lend(subject string, data []byte) {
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

func (b *memoryBus) Subscribe(queue chan *transport.Message, subjects ...string) (func(), error) {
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

// MaxPayload is that of NATS, so that what is not lent takes the same path on both.
func (b *memoryBus) MaxPayload() int      { return 1 << 20 }
func (b *memoryBus) Overflowed() int64    { return b.overflowed.Load() }
func (b *memoryBus) Link() transport.Link { return transport.Link{} }
func (b *memoryBus) Close()               {}
