// Package flaky is a bus for tests that drops, doubles and reorders messages.
package flaky

import (
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/psimesh/psimesh/internal/transport"
)

// Bus drops, doubles and delays what is published through it.
type Bus struct {
	transport.Bus
	chance float64

	mu     sync.Mutex
	random *rand.Rand
	late   []transport.Message
}

// Wrap gives each of the three faults the same chance.
func Wrap(bus transport.Bus, seed uint64, chance float64) *Bus {
	return &Bus{Bus: bus, chance: chance, random: rand.New(rand.NewPCG(seed, 0))}
}

// Publish implements transport.Bus.
func (b *Bus) Publish(subject string, data []byte) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	message := transport.Message{Subject: subject, Data: slices.Clone(data)}
	var now []transport.Message
	switch draw := b.random.Float64() / b.chance; {
	case draw < 1:
	case draw < 2:
		now, b.late = append(now, message), append(b.late, message)
	case draw < 3:
		b.late = append(b.late, message)
	default:
		now = append(now, message)
	}
	if len(b.late) > 0 && b.random.Float64() < 4*b.chance {
		i := b.random.IntN(len(b.late))
		now = append(now, b.late[i])
		b.late = slices.Delete(b.late, i, i+1)
	}
	for i := range now {
		if err := b.Bus.Publish(now[i].Subject, now[i].Data); err != nil {
			return err
		}
	}
	return nil
}
