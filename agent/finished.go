package agent

import (
	"sync"

	"github.com/psimesh/psimesh/agent/internal/host"
)

// finishedActors gathers those whose turn is over. It signals when the last is
// in, or when their frames would fill a write.
type finishedActors struct {
	signal chan struct{}
	// eager signals for each, since a program may hold the others until this one's neighbours have asked too.
	eager bool

	mu            sync.Mutex
	actors, spare []*host.Actor
	expected      int
	bytes         int
}

func (f *finishedActors) expect(actors int) {
	f.mu.Lock()
	f.expected += actors
	f.mu.Unlock()
}

func (f *finishedActors) add(a *host.Actor) {
	const writeBytes = 64 << 10
	f.mu.Lock()
	f.actors = append(f.actors, a)
	f.expected--
	f.bytes += a.FrameBytes()
	due := f.eager || f.expected == 0 || f.bytes >= writeBytes
	f.mu.Unlock()
	if due {
		select {
		case f.signal <- struct{}{}:
		default:
		}
	}
}

// handBack has their frames published back to back, so that they leave in one write.
func (f *finishedActors) handBack(m *host.Machine) error {
	f.mu.Lock()
	f.actors, f.spare = f.spare[:0], f.actors
	f.bytes = 0
	f.mu.Unlock()
	for _, a := range f.spare {
		if err := m.Finish(a); err != nil {
			return err
		}
	}
	return nil
}
