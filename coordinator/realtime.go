package coordinator

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/psimesh/psimesh/coordinator/journal"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
)

// Realtime puts a Job on the wall clock.
type Realtime struct {
	Clock   proto.Clock
	Journal io.Writer
	Outages Outages
	// Past is what the journal holds already, and ObserverState the observer's at its end.
	Past          *journal.Past
	ObserverState []byte
}

const (
	wallTick      = 20 * time.Millisecond
	segmentPeriod = time.Second
	// notice is how far ahead of the hosts amendments are sent.
	notice = 50 * time.Millisecond
)

// wall is a run on the wall clock. It is one epoch, since nothing rolls back:
// the coordinator follows the hosts, and a host that is replaced just joins.
type wall struct {
	*epoch
	*Realtime
	hosts        []*wallHost
	observer     *wallObserver // nil where there is none
	ledger       *journal.Ledger
	writer       *journal.Writer
	incarnations uint16
	newest       int  // the latest round of any host
	news         bool // all hosts are due an order
	heardAt      time.Time
	flushedAt    time.Time
}

// wallHost is what the coordinator knows of one slot.
type wallHost struct {
	*MemberState
	first, end  int
	incarnation uint16
	beginning   *journal.Beginning // until the incarnation's first round is journalled
	ready       bool
	started     bool
	uninformed  bool // it has missed orders
	stopped     bool
	through     int
	unheard     map[proto.Member]int
	whereabouts
}

func (r *Run) runOnWallClock(ctx context.Context, members []MemberState) error {
	past := r.Realtime.Past
	e := &epoch{Run: r, id: rand.Uint32() | 1, members: members, round: past.Round, curve: past.Ledger.Curve, pacer: pacer{horizon: past.Round}}
	w := &wall{
		epoch: e, Realtime: r.Realtime, ledger: past.Ledger, writer: journal.NewWriter(r.Realtime.Journal, r.placement),
		newest: past.Round, heardAt: time.Now(), flushedAt: time.Now(),
	}
	w.Clock.Last, w.Clock.SavePeriod, r.outcome.Finals = r.last, r.CheckpointPeriod, past.Finals
	defer e.enter()()
	if past.Round > 0 {
		w.amend(func() error { return w.Outages.End(outagePrefix) })
	}
	for i := range members {
		if m := &members[i]; m.Member == proto.Observer {
			w.observer = &wallObserver{MemberState: m}
			w.startObserver()
		} else {
			h := &wallHost{MemberState: m, through: past.Round}
			h.first, h.end = r.placement.Range(m.Member)
			w.hosts = append(w.hosts, h)
			w.startHost(h)
		}
	}
	return cmp.Or(w.run(ctx), w.finish())
}

// startHost gives a slot's new process the latest state that its agents saved.
func (w *wall) startHost(h *wallHost) {
	w.incarnations++
	start, clock := w.start(h.Member), w.Clock
	clock.Incarnation = w.incarnations
	start.Round, start.Clock, start.Standing, start.States = h.through, &clock, nil, slices.Clone(w.Past.States[h.first:h.end])
	h.incarnation, h.beginning = clock.Incarnation, &journal.Beginning{Faults: w.Program.Faults, States: start.States}
	h.ready, h.started, h.stopped, h.unheard = false, false, false, nil
	h.conn.Post(proto.Encode(proto.Order{Start: start}))
	for agent := range w.traced {
		if w.placement.Host(agent) == h.Member {
			w.trace(agent, true)
		}
	}
}

func (w *wall) run(ctx context.Context) (err error) {
	tick := time.NewTicker(wallTick)
	defer tick.Stop()
	for published := time.Now(); err == nil && !w.over(); {
		select {
		case report := <-w.cluster.reports:
			err = w.take(report)
		case command := <-w.commands:
			command()
		case now := <-tick.C:
			if err = w.watchMembers(ctx, now); err == nil {
				err = w.measure(now)
			}
			if now.Sub(published) >= tickPeriod {
				w.outcome.Timing, published = new(w.ledger.Timing()), now
				w.publish()
			}
		}
		err = cmp.Or(err, w.steer(ctx), w.failure)
	}
	return err
}

func (w *wall) take(r report) error {
	if err := w.takeCommon(r); err != nil || r.Epoch != w.id {
		return err
	}
	if r.from == proto.Observer {
		w.takeObserver(r.Report)
		return nil
	}
	h := w.host(r.from)
	if r.Journal == nil || r.Journal.Incarnation != h.incarnation {
		return nil // of a process that has been replaced
	}
	w.heardAt, h.ready, h.stopped, h.unheard = time.Now(), true, r.Journal.Stopped, r.Journal.Unheard
	if len(r.Saves) == 0 {
		return nil // it has played no round
	}
	batch := &journal.Batch{Journal: *r.Journal, Host: h.Member, First: h.first, End: h.end, Beginning: h.beginning, Measured: w.round}
	h.beginning, h.through, w.newest = nil, r.Round, max(w.newest, r.Round)
	w.ledger.Add(batch)
	w.writer.Add(batch)
	for sample := range slices.Chunk(kernel.Floats(r.Samples), plan.SampleSize(w.Program.Trials)) {
		if int(sample[plan.SampleRound]) > batch.Measured {
			w.curve.Add(sample)
		}
	}
	for _, save := range r.Saves {
		if w.outcome.Finals[save.Agent] = *save.Final; save.Mark.Save {
			w.Past.States[save.Agent] = save.State
		}
	}
	return nil
}

// measure moves the curve on to the slowest host that is there.
func (w *wall) measure(now time.Time) error {
	slowest := w.newest
	for _, h := range w.hosts {
		if !h.away && !h.stopped {
			slowest = min(slowest, h.through)
		}
	}
	w.round = max(w.round, slowest)
	w.pacer.measure(now, w.round)
	for _, event := range w.ledger.Through(w.round) {
		w.emit(event)
	}
	w.announce(w.round)
	checked := w.outcome.Curve.Rounds()
	if w.outcome.Curve = w.curve.Curve(); w.outcome.Curve.BlownUp(checked, w.Scale) > 0 {
		w.outcome.Status = result.Diverged
	}
	if now.Sub(w.flushedAt) < segmentPeriod {
		return nil
	}
	w.flushedAt = now
	return w.flush()
}

func (w *wall) flush() error {
	if err := w.writer.Flush(w.round); err != nil {
		return fmt.Errorf("cannot write the journal: %w", err)
	}
	return nil
}

// steer sends amendments shortly before they are due, and starts hosts that are ready.
func (w *wall) steer(ctx context.Context) error {
	if !w.stopping && (ctx.Err() != nil || w.outcome.Status == result.Diverged) {
		if w.outcome.Status != result.Diverged {
			w.outcome.Status = result.Interrupted
		}
		w.stopping, w.news, w.last, w.heardAt = true, true, w.horizon, time.Now()
	}
	if w.began.IsZero() {
		if slices.ContainsFunc(w.hosts, func(h *wallHost) bool { return !h.ready }) || w.observer != nil && !w.observer.ready {
			return nil
		}
		w.began, w.rateAt, w.rateRound = time.Now(), time.Now(), w.round
	}
	horizon := max(w.horizon, w.newest+1+w.Clock.Rounds(notice))
	if w.last > 0 || w.stopping {
		horizon = min(horizon, w.last)
	}
	if err := w.extend(context.WithoutCancel(ctx), horizon); err != nil {
		return err
	}
	byHost := w.route(w.amendmentsIn(w.horizon, horizon))
	for _, h := range w.hosts {
		w.instruct(h, byHost[h.Member])
	}
	w.horizon, w.watches, w.news = horizon, nil, false
	w.fold(horizon)
	return nil
}

// instruct tells a host its news. One that is away is told nothing, so that no
// queue grows for it, and is brought up to date when it returns.
func (w *wall) instruct(h *wallHost, amendments []plan.Amendment) {
	if !h.ready || h.away && h.started {
		h.uninformed = true
		return
	}
	advance := proto.Advance{Horizon: w.newest, Amendments: amendments, Watches: w.watches, ObserverAway: w.observer != nil && w.observer.away}
	if w.newest == w.Past.Round {
		advance.Horizon++ // no host has begun
	}
	if !h.started || h.uninformed {
		var standing plan.Amendment
		for agent := h.first; agent < h.end; agent++ {
			if change, ok := w.standing[agent]; ok {
				standing.Changes = append(standing.Changes, change)
			}
		}
		advance.Amendments = append([]plan.Amendment{standing}, amendments...)
	} else if len(amendments)+len(w.watches) == 0 && !w.news {
		return
	}
	if w.stopping {
		advance.Mark = &proto.Mark{Round: w.last, Stop: true}
	}
	h.started, h.uninformed = true, false
	h.conn.Post(proto.Encode(proto.Order{Advance: &advance}))
}

// over reports whether everyone who is there has stopped.
func (w *wall) over() bool {
	if w.stopping && (w.began.IsZero() || time.Since(w.heardAt) > stopPatience+2*w.Clock.Period) {
		return true
	}
	for _, h := range w.hosts {
		if gone := h.away || w.stopping && !h.Present; !h.stopped && !gone {
			return false
		}
	}
	return (w.stopping || w.newest >= w.last && w.last > 0) && w.observerIsDone()
}

func (w *wall) finish() error {
	w.round = w.newest
	for _, event := range w.ledger.Finish(w.round) {
		w.emit(event)
	}
	w.announce(w.round)
	w.outcome.Curve, w.outcome.Timing = w.curve.Curve(), new(w.ledger.Timing())
	return cmp.Or(w.flush(), w.failure)
}
