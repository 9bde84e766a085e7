package link

import (
	"bytes"
	"slices"
	"sync"

	"github.com/psimesh/psimesh/internal/kernel"
)

// History keeps what one sender's frames leave behind on a host, once for all the links
// that would each keep the same. Only equal values are shared, so no result changes.
type History struct {
	// Restarts says that the sender may send a round again with other values, as on the wall clock.
	Restarts bool

	mu sync.Mutex
	// The newest is first. Two will do, as no neighbour is more than one exchange ahead.
	recent [2]*Shared
	spare  []*Shared
	made   uint64
}

// Shared is some values in a History. They are read-only, and valid until Release.
type Shared struct {
	Values []float64

	home   *History
	users  int
	id     uint64
	origin origin
	// The values follow from those with this id, by this payload.
	parent  uint64
	payload []byte
}

type origin struct {
	first *float64
	round int32
}

// Keep returns a copy of values. A round other than 0 says that they
// are that round's frame, so those from the same address need not be compared again.
func (h *History) Keep(values []float64, round int32) *Shared {
	h.mu.Lock()
	defer h.mu.Unlock()
	from := origin{&values[0], round}
	kept := h.findFrom(from)
	if kept == nil {
		kept = h.find(values)
	}
	if kept == nil {
		kept = h.copyOf(values)
		h.remember(kept)
	}
	kept.origin = from
	kept.users++
	return kept
}

// Advance returns what apply makes of a copy of s, given a payload, and releases s.
// Only the first link to ask calls apply. After an error s is still held.
func (s *Shared) Advance(payload []byte, apply func(payload []byte, values []float64) error) (*Shared, error) {
	h := s.home
	h.mu.Lock()
	defer h.mu.Unlock()
	next := h.findChild(s, payload)
	if next == nil {
		fresh := h.copyOf(s.Values)
		if err := apply(payload, fresh.Values); err != nil {
			return s, err
		}
		// A link that began apart, as one does that is restored, joins the others here.
		next = h.find(fresh.Values)
		if next == nil {
			next = fresh
			next.parent = s.id
			next.payload = append(next.payload[:0], payload...)
			h.remember(next)
		} else {
			h.spare = append(h.spare, fresh)
		}
	}
	next.users++
	h.release(s)
	return next, nil
}

// Release lets the memory be used again. Values that are never released are left to the garbage collector.
func (s *Shared) Release() {
	s.home.mu.Lock()
	defer s.home.mu.Unlock()
	s.home.release(s)
}

func (h *History) find(values []float64) *Shared {
	for _, s := range h.recent {
		if s != nil && bytes.Equal(kernel.Bytes(s.Values), kernel.Bytes(values)) {
			return s
		}
	}
	return nil
}

func (h *History) findFrom(from origin) *Shared {
	for _, s := range h.recent {
		if s != nil && s.origin == from && from.round != 0 && !h.Restarts {
			return s
		}
	}
	return nil
}

func (h *History) findChild(parent *Shared, payload []byte) *Shared {
	for _, s := range h.recent {
		if s != nil && s.parent == parent.id && bytes.Equal(s.payload, payload) {
			return s
		}
	}
	return nil
}

func (h *History) copyOf(values []float64) *Shared {
	var s *Shared
	if last := len(h.spare) - 1; last >= 0 {
		s = h.spare[last]
		h.spare = slices.Delete(h.spare, last, last+1)
	} else {
		s = &Shared{home: h}
	}
	h.made++
	s.id = h.made
	s.parent = 0
	s.origin = origin{}
	s.Values = append(s.Values[:0], values...)
	return s
}

func (h *History) remember(s *Shared) {
	if oldest := h.recent[1]; oldest != nil {
		h.release(oldest)
	}
	s.users++
	h.recent = [2]*Shared{s, h.recent[0]}
}

func (h *History) release(s *Shared) {
	s.users--
	if s.users == 0 && len(h.spare) < len(h.recent) {
		h.spare = append(h.spare, s)
	}
}
