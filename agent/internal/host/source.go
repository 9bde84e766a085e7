package host

import (
	"maps"
	"slices"

	"github.com/psimesh/psimesh/proto"
)

// sources are the agents, here or elsewhere, whose frames a host receives.
//
// Two frames of each are enough. A source sends exchange x+2 only once it has the
// frames x+1 of all who await it, and they sent those after they had combined x.
// On the wall clock, a frame that x+2 displaces was too late anyway.
type sources struct {
	awaited []source
	places  []int32 // by agent: 1 + its place in awaited, or 0
	// payloads is by parity and place. It is read for every link, so it is kept
	// apart from the rest, in few cache lines.
	payloads [2][][]byte
}

type source struct {
	agent    int
	awaiters []int32 // places in the host's list of actors
	frames   [2]receivedFrame
	probed   int    // the exchange that a probe is out for, or 0
	attempt  uint16 // how often a lost frame was asked for
}

type receivedFrame struct {
	number      int
	incarnation uint16
	next        *partialFrame
}

// partialFrame is one of which parts are missing.
type partialFrame struct {
	number  int
	payload []byte
	// The bytes that have come are the first filled, and the parts in ahead, from
	// offset to end. Bytes are counted, since parts change size with the broker's limit.
	filled int
	ahead  map[int]int
}

// add reports whether a part was new.
func (p *partialFrame) add(offset int, data []byte) bool {
	end := offset + len(data)
	if end <= max(p.filled, p.ahead[offset]) {
		return false
	}
	copy(p.payload[offset:], data)
	p.ahead[offset] = end
	if offset > p.filled {
		return true
	}
	for _, start := range slices.Sorted(maps.Keys(p.ahead)) {
		if start <= p.filled {
			p.filled = max(p.filled, p.ahead[start])
			delete(p.ahead, start)
		}
	}
	return true
}

// newSources takes, for each actor, the agents that it awaits after an exchange.
// It lays all out in the order of the agents, in which their frames mostly come.
func newSources(agents, done int, awaits [][]int) sources {
	s := sources{places: make([]int32, agents)}
	links := 0
	for _, awaited := range awaits {
		links += len(awaited)
		for _, agent := range awaited {
			s.places[agent]++
		}
	}
	var frames [2]receivedFrame
	frames[done&1].number = done
	frames[(done+1)&1].number = done - 1
	room := make([]int32, links)
	for agent, awaiters := range s.places {
		if awaiters > 0 {
			s.awaited = append(s.awaited, source{agent: agent, awaiters: room[:0:awaiters], frames: frames})
			s.places[agent] = int32(len(s.awaited))
			room = room[awaiters:]
		}
	}
	for i, awaited := range awaits {
		for _, agent := range awaited {
			source := &s.awaited[s.place(agent)]
			source.awaiters = append(source.awaiters, int32(i))
		}
	}
	s.payloads = [2][][]byte{make([][]byte, len(s.awaited)), make([][]byte, len(s.awaited))}
	return s
}

// Awaited returns the agents whose frames the host must be given, in rising order.
func (s *sources) Awaited() []int {
	agents := make([]int, len(s.awaited))
	for place := range s.awaited {
		agents[place] = s.awaited[place].agent
	}
	return agents
}

// place returns -1 for an agent that no actor awaits.
func (s *sources) place(agent int) int { return int(s.places[agent]) - 1 }

func (s *sources) placesOf(agents []int) []int {
	places := make([]int, len(agents))
	for i, agent := range agents {
		places[i] = s.place(agent)
	}
	return places
}

// next returns the earliest exchange whose frame has not come.
func (s *source) next() int { return min(s.frames[0].number, s.frames[1].number) + 2 }

// received returns how many of a frame's first bytes have come.
func (s *source) received(number int) int {
	if p := s.frames[number&1].next; p != nil && p.number == number {
		return p.filled
	}
	return 0
}

// accept takes one part. It reports whether the part was new, and returns the
// payload if the frame is now whole.
func (s *source) accept(number int, h *proto.Header, data []byte) (fresh bool, whole []byte) {
	frame := &s.frames[number&1]
	if number <= frame.number {
		return false, nil
	}
	if h.Parts > 1 {
		if frame.next == nil || frame.next.number < number {
			frame.next = &partialFrame{number: number, payload: make([]byte, h.Size), ahead: map[int]int{}}
		}
		p := frame.next
		if p.number != number || len(p.payload) != h.Size || !p.add(h.Offset, data) {
			return false, nil
		}
		if p.filled < h.Size {
			return true, nil
		}
		data = p.payload
	}
	*frame = receivedFrame{number: number, incarnation: h.Incarnation}
	return true, data
}

// keep copies a small payload over the one before it. That memory is likely to be in
// the cache, while messages lie scattered through the heap. A large one is kept as it is.
func keep(old, payload []byte) []byte {
	const small = 256
	if len(payload) > small {
		return payload
	}
	if cap(old) > small {
		old = nil // it is a message's, which others may share
	}
	return append(old[:0], payload...)
}
