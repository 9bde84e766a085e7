package agent

import "sync"

// finished gathers actors whose turn is over. It signals the host when the last
// is in, or when their frames would fill a write.
type finished struct {
	signal chan struct{}

	mu            sync.Mutex
	actors, spare []*actor
	expected      int
	bytes         int
}

func (f *finished) expect(actors int) {
	f.mu.Lock()
	f.expected += actors
	f.mu.Unlock()
}

func (f *finished) add(a *actor) {
	const writeBytes = 64 << 10
	f.mu.Lock()
	f.actors = append(f.actors, a)
	f.expected--
	f.bytes += len(a.frame)
	due := f.expected == 0 || f.bytes >= writeBytes
	f.mu.Unlock()
	if due {
		select {
		case f.signal <- struct{}{}:
		default:
		}
	}
}

// take returns a list that is valid until the next take.
func (f *finished) take() []*actor {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.actors, f.spare, f.bytes = f.spare[:0], f.actors, 0
	return f.spare
}
