package host

import "github.com/psimesh/psimesh/proto"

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
	probed   int // the exchange that a probe is out for, or 0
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
	has     []bool
	missing int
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

// next returns the earliest exchange whose frame has not come.
func (s *source) next() int { return min(s.frames[0].number, s.frames[1].number) + 2 }

// accept takes one part. It reports whether the part was new, and returns the
// payload if the frame is now whole.
func (s *source) accept(number int, h *proto.Header, data []byte) (fresh bool, whole []byte) {
	frame := &s.frames[number&1]
	if number <= frame.number {
		return false, nil
	}
	if h.Parts > 1 {
		if frame.next == nil || frame.next.number < number {
			frame.next = &partialFrame{number: number, payload: make([]byte, h.Size), has: make([]bool, h.Parts), missing: h.Parts}
		}
		p := frame.next
		if p.number != number || len(p.has) != h.Parts || len(p.payload) != h.Size || p.has[h.Part] {
			return false, nil
		}
		copy(p.payload[h.Offset:], data)
		p.has[h.Part] = true
		p.missing--
		if p.missing > 0 {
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
