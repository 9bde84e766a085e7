package agent

import (
	"context"
	"math"
	"time"

	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
)

// wallHost drives the actors by the clock. It waits for no one past a deadline:
// not for a neighbour, the observer or the coordinator.
//
// Hosts keep in step through their frames alone. One that receives a round before
// its own clock has begun it moves that clock on, so all follow the fastest.
type wallHost struct {
	*host
	journaller
	proto.Clock

	anchorRound int       // a round,
	anchor      time.Time // and when it begins; zero until the run does
	timer       *time.Timer
	started     bool
	done        int
	amendments  []plan.Amendment
}

func (h *host) runOnWallClock(ctx context.Context) error {
	w := &wallHost{host: h, Clock: *h.epoch.Clock, done: h.epoch.Round, timer: time.NewTimer(math.MaxInt64)}
	if w.Last == 0 {
		w.Last = math.MaxInt
	}
	w.inTime = [2][][]byte{make([][]byte, len(w.awaited)), make([][]byte, len(w.awaited))}
	defer w.startJournal(ctx)()
	err := w.sendJournal()
	if err == nil {
		err = w.await(ctx, func() (time.Duration, bool) { return math.MaxInt64, w.started })
	}
	if err == nil && w.now() > w.done+1 {
		w.done = w.now() // it joins a run under way, so it begins with the next whole round
	}
	for err == nil && w.done < w.Last {
		err = w.await(ctx, func() (time.Duration, bool) { return time.Until(w.start(w.done + 1)), w.done >= w.Last })
		if err == nil && w.done < w.Last {
			err = w.play(ctx, min(max(w.done+1, w.now()), w.Last))
		}
	}
	if err == nil {
		w.journal.Stopped = true
		err = w.sendJournal()
	}
	if err == nil {
		err = w.await(ctx, func() (time.Duration, bool) { return math.MaxInt64, false })
	}
	return err
}

func (w *wallHost) start(round int) time.Time {
	return w.anchor.Add(time.Duration(round-w.anchorRound) * w.Period)
}

// now returns the round that the clock is in.
func (w *wallHost) now() int { return w.anchorRound + int(time.Since(w.anchor)/w.Period) }

// hurry makes sure that round has begun.
func (w *wallHost) hurry(round int) {
	if now := time.Now(); w.anchor.IsZero() || w.start(round).After(now) {
		w.anchorRound, w.anchor = round, now
	}
}

// await takes in frames and orders until the wait is over, or no time is left.
func (w *wallHost) await(ctx context.Context, wait func() (left time.Duration, over bool)) error {
	for {
		for range len(w.frames) {
			w.takeFrame((<-w.frames).Data)
		}
		left, over := wait()
		if over || left <= 0 {
			// A host that is always late must still hear its orders.
			select {
			case order := <-w.epoch.Orders():
				w.takeOrder(order)
			default:
			}
			return ctx.Err()
		}
		w.timer.Reset(left)
		select {
		case message := <-w.frames:
			w.takeFrame(message.Data)
		case order := <-w.epoch.Orders():
			w.takeOrder(order)
		case <-w.timer.C:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (w *wallHost) takeFrame(message []byte) {
	var header proto.Header
	if place := w.placeOf(&header, message); place >= 0 && header.Round > w.done {
		if _, whole := w.awaited[place].accept(&header, message[proto.HeaderSize:]); whole != nil {
			w.payloads[header.Round&1][place] = whole
		}
		w.hurry(header.Round)
	}
}

func (w *wallHost) takeOrder(order proto.Order) {
	w.setTrace(order.Trace)
	advance := order.Advance
	if advance == nil {
		return
	}
	if !w.started {
		w.started = true
		w.hurry(advance.Horizon)
	}
	if advance.Mark != nil {
		w.Last = min(w.Last, advance.Mark.Round)
	}
	w.amendments, w.observerAway = append(w.amendments, advance.Amendments...), advance.ObserverAway
	for _, watch := range advance.Watches {
		for _, agent := range watch.Agents {
			if a := w.actor(agent); a != nil {
				a.watch(watch, w.done)
			}
		}
	}
}

// play runs one round. Amendments that came late count from here.
func (w *wallHost) play(ctx context.Context, round int) error {
	entry := proto.Entry{Round: round}
	for ; len(w.amendments) > 0 && w.amendments[0].Round <= round; w.amendments = w.amendments[1:] {
		entry.Changes = append(entry.Changes, w.amendments[0].Changes...)
	}
	for _, change := range entry.Changes {
		w.actor(change.Agent).machine.Amend(change)
	}
	if err := w.everyone(ctx, round, turn{round: round - 1, send: true}); err != nil {
		return err
	}

	// A host that is late itself still gives frames some time, or its own
	// slowness would look like the network's.
	earliest, awaited := time.Now().Add(w.Deadline/2), w.awaited
	err := w.await(ctx, func() (time.Duration, bool) {
		for len(awaited) > 0 && awaited[0].slots[round&1].round >= round {
			awaited = awaited[1:]
		}
		return max(time.Until(earliest), time.Until(w.start(round).Add(w.Deadline))), len(awaited) == 0
	})
	if err != nil {
		return err
	}
	w.closeRound(round)
	if err := w.everyone(ctx, round, turn{round: round, combine: true}); err != nil {
		return err
	}
	return w.record(entry)
}

// closeRound settles which frames came in time.
func (w *wallHost) closeRound(round int) {
	inTime := w.inTime[round&1]
	for place := range w.awaited {
		if inTime[place] = nil; w.awaited[place].slots[round&1].round == round {
			inTime[place] = w.payloads[round&1][place]
		}
	}
}

// everyone gives all actors the same turn, and waits until they have taken it.
func (w *wallHost) everyone(ctx context.Context, round int, t turn) error {
	for _, a := range w.actors {
		a.sent, a.turn = round, t
	}
	w.wakeAll(w.actors)
	for left := len(w.actors); left > 0; {
		select {
		case <-w.finished.signal:
		case <-ctx.Done():
			return ctx.Err()
		}
		for _, a := range w.finished.take() {
			if err := w.unload(a); err != nil {
				return err
			}
			left--
		}
	}
	return nil
}
