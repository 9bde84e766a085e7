package agent

import (
	"cmp"
	"slices"

	"github.com/psimesh/psimesh/proto"
)

// progress is where one actor stands. There is no barrier: each waits only for
// its own neighbours, and for the horizon.
type progress struct {
	sent     int  // the latest round that it was told to send
	combined bool // it was also told to combine that round
	inTurn   bool
	stopped  bool

	awaits int32 // frames in a round
	agenda []item
	held   [2][]byte // its latest frames, for resending
}

func newProgress(round int, awaits int32) progress {
	return progress{sent: round, combined: true, awaits: awaits}
}

// receive counts a frame in for the sender's neighbours, and for no one else.
func (h *host) receive(message []byte) {
	var header proto.Header
	place := h.placeOf(&header, message)
	if place < 0 || header.Round != h.awaited[place].slots[header.Round&1].round+2 {
		return
	}
	s := &h.awaited[place]
	fresh, whole := s.accept(&header, message[proto.HeaderSize:])
	h.heardAny = h.heardAny || fresh
	if whole == nil {
		return
	}
	payload := &h.payloads[header.Round&1][place]
	*payload = keep(*payload, whole)
	missing := h.missing[header.Round&1]
	for _, i := range s.awaiters {
		if missing[i]--; missing[i] == 0 {
			h.due.add(int(i))
		}
	}
}

// plan sets an actor's next turn, if it can take one.
func (h *host) plan(a *actor) {
	missing := &h.missing[a.sent&1][a.index-h.first]
	if a.inTurn || a.stopped || !a.combined && *missing > 0 {
		return
	}
	t := turn{round: a.sent, combine: !a.combined}
	if t.combine {
		a.combined, *missing = true, a.awaits
		h.awaiting--
	}
	due := 0
	for ; due < len(a.agenda) && a.agenda[due].after <= a.sent; due++ {
		a.stopped = a.stopped || a.agenda[due].mark != nil && a.agenda[due].mark.Stop
	}
	t.agenda, a.agenda = a.agenda[:due], a.agenda[due:]
	if t.send = a.sent < h.horizon && !a.stopped; t.send {
		a.sent++
		a.combined, a.held[a.sent&1] = false, nil
		h.awaiting++
	}
	if t.combine || t.send || due > 0 {
		a.inTurn = true
		h.busy++
		a.turn, h.ready = t, append(h.ready, a)
	}
}

// maxBusy actors are in a turn at once, so that on a host of very many, what one
// has touched is still in the cache when its frame is published.
const maxBusy = 256

// wake gives turns to the actors that may be able to take one.
func (h *host) wake() {
	for h.busy < maxBusy {
		i, found := h.due.take()
		if !found {
			break
		}
		h.plan(h.actors[i])
	}
	h.wakeAll(h.ready)
	h.ready = h.ready[:0]
}

func (h *host) wakeAll(actors []*actor) {
	if len(actors) > 0 {
		h.finished.expect(len(actors))
	}
	for _, a := range actors {
		a.wake <- struct{}{}
	}
}

func (h *host) endTurn(a *actor) {
	i := a.index - h.first
	if a.inTurn, h.done[i] = false, a.sent; !a.combined {
		h.done[i]--
	}
	h.busy--
	if a.combined || h.missing[a.sent&1][i] == 0 {
		h.due.add(i)
	}
}

func (h *host) obey(order proto.Order) {
	h.setTrace(order.Trace)
	advance := order.Advance
	if advance == nil {
		return
	}
	if advance.Mark != nil || len(advance.Amendments)+len(advance.Watches) > 0 {
		h.extendAgendas(advance)
	}
	h.horizon = advance.Horizon
	for i := range h.actors {
		h.due.add(i)
	}
}

// extendAgendas puts new items after the old, which an actor may be reading. A mark
// goes before the changes for the next round, which its checkpoint must not hold.
func (h *host) extendAgendas(advance *proto.Advance) {
	known := make([]int, len(h.actors))
	for i, a := range h.actors {
		if known[i] = len(a.agenda); advance.Mark != nil {
			a.agenda = append(a.agenda, item{after: advance.Mark.Round, mark: advance.Mark})
		}
	}
	for _, amendment := range advance.Amendments {
		for i, change := range amendment.Changes {
			a := h.actor(change.Agent)
			a.agenda = append(a.agenda, item{after: amendment.Round - 1, change: &amendment.Changes[i]})
		}
	}
	// A watch may begin far past the horizon, so it is handed over at once, or later marks would queue behind it.
	for i, watch := range advance.Watches {
		for _, agent := range watch.Agents {
			if a := h.actor(agent); a != nil {
				a.agenda = append(a.agenda, item{after: h.horizon, watch: &advance.Watches[i]})
			}
		}
	}
	for i, a := range h.actors {
		slices.SortStableFunc(a.agenda[known[i]:], func(x, y item) int { return cmp.Compare(x.after, y.after) })
	}
}
