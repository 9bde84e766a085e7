package agent

import (
	"context"
	"slices"

	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/proto"
)

const (
	observersWatch = 0
	tapBatchFloats = 12 << 10
)

// watch adds a watch, in the place of any that is over once the round done is.
func (a *actor) watch(w proto.Watch, done int) {
	for i, old := range a.watches {
		if old.To <= done && len(a.taps[i]) == 0 {
			a.watches[i] = w
			return
		}
	}
	a.watches, a.taps = append(a.watches, w), append(a.taps, nil)
}

func (a *actor) tap(round int) {
	for i, w := range a.watches {
		if round < w.From || round > w.To {
			continue
		}
		t := proto.Tap{Agent: a.index, Round: round, Psi: a.machine.Psi()}
		if w.State && t.Psi != nil {
			t.W = a.machine.Estimate().V
		}
		a.taps[i] = t.AppendTo(a.taps[i])
	}
}

// collectTaps batches an actor's taps for the observer, who may hold a run in
// lockstep back. All other taps are published at once and forgotten.
func (h *host) collectTaps(a *actor) error {
	for i, batch := range a.taps {
		a.taps[i] = batch[:0]
		var err error
		switch id := a.watches[i].ID; {
		case len(batch) == 0:
		case id == observersWatch && h.observer != nil:
			h.taps = append(slices.Grow(h.taps, max(tapBatchFloats-len(h.taps), 0)), batch...)
		case id == observersWatch && !h.observerAway:
			err = h.Bus.Publish(h.Subjects.Tap(h.Slot), kernel.Bytes(batch))
		case id != observersWatch && 8*len(batch) <= h.Bus.MaxPayload():
			err = h.Bus.Publish(h.Subjects.Watch(id), kernel.Bytes(batch))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// tapsAreDue reports whether the batch is nearly full, so that it seldom has to grow.
func (h *host) tapsAreDue() bool { return len(h.taps) >= tapBatchFloats*3/4 }

func (h *host) sendTaps(ctx context.Context) error {
	if len(h.taps) == 0 {
		return nil
	}
	batch := h.taps
	h.taps = nil
	return h.observer.Send(ctx, kernel.Bytes(batch))
}
