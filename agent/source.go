package agent

import "github.com/psimesh/psimesh/proto"

// sources are the agents, here or elsewhere, whose frames a host receives.
//
// Two slots for each are enough. A source sends round r+2 only once it has the
// frames r+1 of all who await it, and they sent those after they had combined r.
// On the wall clock, a frame that r+2 displaces was too late anyway.
type sources struct {
	awaited []source
	places  []int32 // by agent: 1 + its place in awaited, or 0
	// payloads is by parity and place. It is read for every link, so it is kept
	// apart from the rest, in few cache lines.
	payloads [2][][]byte
}

type source struct {
	index    int
	awaiters []int32 // places in the host's list of actors
	slots    [2]slot
}

type slot struct {
	round       int
	incarnation uint16
	partial     *partial
}

// partial is the frame that a slot will hold next, while parts are missing.
type partial struct {
	round   int
	payload []byte
	has     []bool
	missing int
}

// newSources takes, for each actor, the agents that it awaits after round. It
// lays all out in the order of the agents, in which their frames mostly come.
func newSources(agents, round int, awaits [][]int) sources {
	s, links := sources{places: make([]int32, agents)}, 0
	for _, awaited := range awaits {
		links += len(awaited)
		for _, agent := range awaited {
			s.places[agent]++
		}
	}
	var slots [2]slot
	slots[round&1].round, slots[(round+1)&1].round = round, round-1
	room := make([]int32, links)
	for agent, awaiters := range s.places {
		if awaiters > 0 {
			s.awaited, room = append(s.awaited, source{agent, room[:0:awaiters], slots}), room[awaiters:]
			s.places[agent] = int32(len(s.awaited))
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

// place returns -1 for an agent that no actor awaits.
func (s *sources) place(agent int) int { return int(s.places[agent]) - 1 }

// placeOf reads a message's header. It returns -1 unless some actor awaits the sender in this epoch.
func (h *host) placeOf(header *proto.Header, message []byte) int {
	if !header.Read(message) || header.Epoch != h.epoch.Epoch || header.Agent >= len(h.places) {
		return -1
	}
	return h.place(header.Agent)
}

// nextRound returns the earliest round whose frame has not come.
func (s *source) nextRound() int { return min(s.slots[0].round, s.slots[1].round) + 2 }

// accept takes one part. It reports whether the part was new, and returns the
// payload if the frame is now whole.
func (s *source) accept(h *proto.Header, data []byte) (fresh bool, whole []byte) {
	slot := &s.slots[h.Round&1]
	if h.Round <= slot.round {
		return false, nil
	}
	if h.Parts > 1 {
		if slot.partial == nil || slot.partial.round < h.Round {
			slot.partial = &partial{round: h.Round, payload: make([]byte, h.Size), has: make([]bool, h.Parts), missing: h.Parts}
		}
		p := slot.partial
		if p.round != h.Round || len(p.has) != h.Parts || len(p.payload) != h.Size || p.has[h.Part] {
			return false, nil
		}
		copy(p.payload[h.Offset:], data)
		p.has[h.Part] = true
		if p.missing--; p.missing > 0 {
			return true, nil
		}
		data = p.payload
	}
	slot.round, slot.incarnation, slot.partial = h.Round, h.Incarnation, nil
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
