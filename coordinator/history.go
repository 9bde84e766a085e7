package coordinator

import (
	"context"
	"slices"
	"sort"

	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/proto/plan"
)

// history is what a rollback needs: the latest checkpoint, each agent's
// standing at that round, and the amendments since.
type history struct {
	checkpoint *result.Checkpoint
	standing   map[int]plan.Change
	amendments []plan.Amendment

	// settled is the furthest horizon of any epoch. What happens up to it is
	// fixed, and a rollback only does it again.
	settled int
	events  []schedule.Event // those that agents have not reached yet
}

// extend settles what happens up to round.
func (r *Run) extend(ctx context.Context, round int) error {
	if round <= r.settled {
		return nil
	}
	amendments, events, err := r.Schedule.Through(ctx, round)
	r.amendments, r.events, r.settled = append(r.amendments, amendments...), append(r.events, events...), round
	return err
}

// amendmentsIn returns those of the rounds after from, up to and including to.
func (h *history) amendmentsIn(from, to int) []plan.Amendment {
	after := func(round int) int {
		return sort.Search(len(h.amendments), func(i int) bool { return h.amendments[i].Round > round })
	}
	return h.amendments[after(from):after(to)]
}

// commit makes a checkpoint the one to return to.
func (h *history) commit(checkpoint *result.Checkpoint) {
	h.checkpoint = checkpoint
	h.fold(checkpoint.Round)
}

// fold turns the amendments up to round into each agent's standing.
func (h *history) fold(round int) {
	past := h.amendmentsIn(0, round)
	for _, amendment := range past {
		for _, change := range amendment.Changes {
			h.standing[change.Agent] = change
		}
	}
	h.amendments = slices.Clone(h.amendments[len(past):])
}

// announce emits the events that every agent has reached.
func (r *Run) announce(round int) {
	for ; len(r.events) > 0 && r.events[0].Round <= round; r.events = r.events[1:] {
		r.emit(r.events[0])
	}
}
