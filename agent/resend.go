package agent

import (
	"slices"

	"github.com/psimesh/psimesh/proto"
)

const (
	// The pause between requests grows to this many ticks.
	longestPause    = 16
	wantsPerMessage = 4096
	shownWaits      = 8
)

// resender repairs losses. The bus reports none, so a host that has heard
// nothing for a whole tick asks for all that it lacks. Lockstep makes sure that
// one lost frame soon silences everything.
type resender struct {
	heardAny   bool
	quietTicks int
	nextAsk    int
}

func (h *host) askForOverdue() error {
	if h.heardAny || h.awaiting == 0 || h.due.count > 0 || len(h.frames) > 0 {
		if h.quietTicks > 0 {
			h.epoch.SetWaiting(nil)
		}
		h.resender = resender{}
		return nil
	}
	if h.quietTicks++; h.quietTicks < h.nextAsk {
		return nil
	}
	h.nextAsk = h.quietTicks + min(h.quietTicks, longestPause)

	wanted, waits := map[proto.Member][]proto.Want{}, []proto.Wait{}
	for _, s := range h.awaited {
		round := s.nextRound()
		i := slices.IndexFunc(s.awaiters, func(i int32) bool { return h.actors[i].sent >= round && !h.actors[i].inTurn })
		if i < 0 {
			continue
		}
		owner := h.epoch.Placement.Host(s.index)
		wanted[owner] = append(wanted[owner], proto.Want{Agent: s.index, Round: round})
		waits = append(waits, proto.Wait{Agent: h.first + int(s.awaiters[i]), For: s.index, Round: round})
	}
	// The earliest rounds are the cause, and the later ones its effects.
	slices.SortStableFunc(waits, func(x, y proto.Wait) int { return x.Round - y.Round })
	h.epoch.SetWaiting(waits[:min(len(waits), shownWaits)])
	for owner, frames := range wanted {
		for some := range slices.Chunk(frames, wantsPerMessage) {
			if err := h.Bus.Publish(h.Subjects.Want(owner), proto.Encode(proto.Wants{Epoch: h.epoch.Epoch, Frames: some})); err != nil {
				return err
			}
		}
	}
	return nil
}

// resend publishes wanted frames again, on their own subjects.
func (h *host) resend(message []byte) error {
	wants, err := proto.Decode[proto.Wants](message)
	if err != nil || wants.Epoch != h.epoch.Epoch {
		return nil //nolint:nilerr // stray messages are ignored, like stale frames
	}
	for _, want := range wants.Frames {
		a := h.actor(want.Agent)
		if a == nil || want.Round > a.sent || want.Round < a.sent-1 || a.held[want.Round&1] == nil {
			continue
		}
		h.resent++
		if err := h.publish(a, want.Round, false); err != nil {
			return err
		}
	}
	return nil
}
