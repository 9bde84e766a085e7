package agent

import "github.com/psimesh/psimesh/proto"

// source is an agent, here or elsewhere, whose frames this host receives.
//
// Two slots are enough. The source sends round r+2 only once it has the frames
// r+1 of all who await it, and they sent those after they had combined r.
type source struct {
	index    int
	awaiters []*actor
	slots    [2]slot
}

type slot struct {
	round   int
	payload []byte
	partial *partial
}

// partial is the frame that a slot will hold next, while parts are missing.
type partial struct {
	payload []byte
	has     []bool
	missing int
}

func newSource(index, round int) *source {
	s := &source{index: index}
	s.slots[round&1].round, s.slots[(round+1)&1].round = round, round-1
	return s
}

// nextRound returns the earliest round whose frame has not come.
func (s *source) nextRound() int { return min(s.slots[0].round, s.slots[1].round) + 2 }

// accept takes one part. It reports whether the part was new, and whether its
// frame is now whole.
func (s *source) accept(h *proto.Header, data []byte) (fresh, whole bool) {
	slot := &s.slots[h.Round&1]
	if h.Round != slot.round+2 {
		return false, false
	}
	if h.Parts > 1 {
		if slot.partial == nil {
			slot.partial = &partial{payload: make([]byte, h.Size), has: make([]bool, h.Parts), missing: h.Parts}
		}
		p := slot.partial
		if len(p.has) != h.Parts || len(p.payload) != h.Size || p.has[h.Part] {
			return false, false
		}
		copy(p.payload[h.Offset:], data)
		p.has[h.Part] = true
		if p.missing--; p.missing > 0 {
			return true, false
		}
		data = p.payload
	}
	slot.round, slot.payload, slot.partial = h.Round, data, nil
	return true, true
}
