package agent

import "github.com/psimesh/psimesh/proto"

// source is an agent, here or elsewhere, whose frames this host receives.
//
// Two slots are enough. The source sends round r+2 only once it has the frames
// r+1 of all who await it, and they sent those after they had combined r. On the
// wall clock, a frame that r+2 displaces was too late anyway.
type source struct {
	index    int
	awaiters []int32 // places in the host's list of actors
	slots    [2]slot
}

type slot struct {
	round       int
	incarnation uint16
	payload     []byte
	partial     *partial
}

// partial is the frame that a slot will hold next, while parts are missing.
type partial struct {
	round   int
	payload []byte
	has     []bool
	missing int
}

func newSource(index, round int) *source {
	s := &source{index: index}
	s.slots[round&1].round, s.slots[(round+1)&1].round = round, round-1
	return s
}

// sourceOf reads a message's header. It returns nil unless some actor awaits the sender in this epoch.
func (h *host) sourceOf(header *proto.Header, message []byte) *source {
	if !header.Read(message) || header.Epoch != h.epoch.Epoch || header.Agent >= len(h.sources) {
		return nil
	}
	return h.sources[header.Agent]
}

// payload returns nil if the round's frame has not come.
func (s *source) payload(round int) []byte {
	if slot := &s.slots[round&1]; slot.round == round {
		return slot.payload
	}
	return nil
}

// nextRound returns the earliest round whose frame has not come.
func (s *source) nextRound() int { return min(s.slots[0].round, s.slots[1].round) + 2 }

// accept takes one part. It reports whether the part was new, and whether its
// frame is now whole.
func (s *source) accept(h *proto.Header, data []byte) (fresh, whole bool) {
	slot := &s.slots[h.Round&1]
	if h.Round <= slot.round {
		return false, false
	}
	if h.Parts > 1 {
		if slot.partial == nil || slot.partial.round < h.Round {
			slot.partial = &partial{round: h.Round, payload: make([]byte, h.Size), has: make([]bool, h.Parts), missing: h.Parts}
		}
		p := slot.partial
		if p.round != h.Round || len(p.has) != h.Parts || len(p.payload) != h.Size || p.has[h.Part] {
			return false, false
		}
		copy(p.payload[h.Offset:], data)
		p.has[h.Part] = true
		if p.missing--; p.missing > 0 {
			return true, false
		}
		data = p.payload
	}
	slot.round, slot.incarnation, slot.payload, slot.partial = h.Round, h.Incarnation, data, nil
	return true, true
}
