package control

import (
	"fmt"
	"slices"
	"time"

	"github.com/psimesh/psimesh/coordinator/internal/journal"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/membership"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
)

const (
	realtimeTick  = 20 * time.Millisecond
	segmentPeriod = time.Second
	// amendmentLead is how far ahead of the hosts amendments are sent.
	amendmentLead = 50 * time.Millisecond
)

// realtime is a run on the wall clock.
type realtime struct {
	*Machine
	hosts        []*realtimeHost
	observer     *realtimeObserver // nil where there is none
	segments     *journal.Segments
	incarnations uint16
	newest       int  // the latest round of any host
	ordersDue    bool // all hosts are due an order

	tickAt, flushedAt time.Time
	graceUntil        time.Time // no host is called away before
}

// realtimeHost is what the coordinator knows of one slot.
type realtimeHost struct {
	membership.State
	first, end   int
	incarnation  uint16
	beginning    *proto.Beginning // until the incarnation's first round is journalled
	ready        bool
	started      bool
	missedOrders bool // it has missed orders
	stopped      bool
	through      int
	unheard      map[proto.Member]int

	away        bool
	behindSince time.Time // zero while it keeps up
}

func newRealtime(m *Machine) *realtime {
	r := &realtime{Machine: m, segments: journal.NewSegments(m.placement), newest: m.Journal.Round, flushedAt: m.now}
	m.curve = m.Journal.Stats.Curve
	m.outcome.Finals = m.Journal.Finals
	m.heardAt = m.now
	m.Clock.Last = m.last
	m.Clock.SavePeriod = m.CheckpointPeriod
	for _, s := range m.members {
		if s.Member == proto.Observer {
			r.observer = &realtimeObserver{State: s}
			r.startObserver()
			continue
		}
		h := &realtimeHost{State: s, through: m.Journal.Round}
		h.first, h.end = m.placement.Range(s.Member)
		r.hosts = append(r.hosts, h)
		r.startHost(h)
	}
	if m.Journal.Round > 0 {
		r.declareAway() // which ends the outages that the run had before it was resumed
	}
	return r
}

// startHost gives a slot's new process the latest state that its agents saved.
func (r *realtime) startHost(h *realtimeHost) {
	r.incarnations++
	clock := r.Clock
	clock.Incarnation = r.incarnations
	start := r.startFor(h.Member)
	start.Round = h.through
	start.Clock = &clock
	start.States = slices.Clone(r.Journal.States[h.first:h.end])
	*h = realtimeHost{
		State: h.State, first: h.first, end: h.end, through: h.through, away: h.away, behindSince: h.behindSince,
		incarnation: clock.Incarnation, beginning: &proto.Beginning{Faults: r.Plan.Program.Faults, States: start.States},
	}
	r.sendStart(h.State, start)
}

func (r *realtime) host(m proto.Member) *realtimeHost {
	i, _ := slices.BinarySearchFunc(r.hosts, m, func(h *realtimeHost, m proto.Member) int { return int(h.Member - m) })
	return r.hosts[i]
}

func (r *realtime) reachedBy(member proto.Member) int {
	switch {
	case member == proto.Observer && r.observer.ready:
		return r.newest
	case member != proto.Observer && (r.host(member).ready || !r.began.IsZero()):
		return r.host(member).through
	}
	return -1
}

func (r *realtime) handleReport(from proto.Member, report *proto.Report) error {
	if from == proto.Observer {
		r.handleObserverReport(report)
		return nil
	}
	h := r.host(from)
	if report.Journal == nil || report.Journal.Incarnation != h.incarnation {
		return nil // of a process that has been replaced
	}
	r.allowForSilence()
	r.heardAt = r.now
	h.ready = true
	h.stopped = report.Journal.Stopped
	h.unheard = report.Journal.Unheard
	if len(report.Snapshots) == 0 {
		return nil // it has played no round
	}
	batch := &proto.Batch{Journal: *report.Journal, Host: h.Member, First: h.first, End: h.end, Beginning: h.beginning, Measured: r.round}
	h.beginning = nil
	h.through = report.Round
	r.newest = max(r.newest, report.Round)
	r.segments.Add(batch)
	r.Journal.Stats.Add(batch)
	r.Journal.Stats.AddSamples(batch, report.Samples)
	for _, snapshot := range report.Snapshots {
		r.outcome.Finals[snapshot.Agent] = *snapshot.Final
		if snapshot.Request.Save {
			r.Journal.States[snapshot.Agent] = snapshot.State
		}
	}
	return nil
}

func (r *realtime) advance() (time.Time, error) {
	if !r.now.Before(r.tickAt) {
		r.tickAt = r.now.Add(realtimeTick)
		if err := r.watchMembers(); err != nil {
			return time.Time{}, err
		}
		if err := r.followSlowest(); err != nil {
			return time.Time{}, err
		}
	}
	r.sendOrders()
	if r.finished() {
		return time.Time{}, errDone
	}
	return r.tickAt, nil
}

// followSlowest moves the curve on to the slowest host that is there.
func (r *realtime) followSlowest() error {
	slowest := r.newest
	for _, h := range r.hosts {
		if !h.away && !h.stopped {
			slowest = min(slowest, h.through)
		}
	}
	r.round = max(r.round, slowest)
	r.measure(r.now, r.round)
	for _, event := range r.Journal.Stats.Through(r.round) {
		r.emit(event)
	}
	r.emitReached(r.round)
	r.followCurve()
	if r.now.Sub(r.flushedAt) < segmentPeriod {
		return nil
	}
	r.flushedAt = r.now
	return r.flush()
}

func (r *realtime) flush() error {
	if err := r.effects.AppendJournal(r.segments.Take(r.round)); err != nil {
		return fmt.Errorf("cannot write the journal: %w", err)
	}
	return nil
}

// sendOrders sends amendments shortly before they are due, and starts hosts that are ready.
func (r *realtime) sendOrders() {
	if !r.stopping && (r.interrupted || r.outcome.Status == result.Diverged) {
		if r.outcome.Status != result.Diverged {
			r.outcome.Status = result.Interrupted
		}
		r.stopping = true
		r.ordersDue = true
		r.last = r.horizon
		r.heardAt = r.now
	}
	r.goal = max(r.goal, r.newest+1+r.Clock.Rounds(amendmentLead))
	if r.last > 0 || r.stopping {
		r.goal = min(r.goal, r.last)
	}
	r.settle(r.goal)
	if r.began.IsZero() {
		if r.settled < r.goal || !r.allReady() {
			return
		}
		r.began = r.now
		r.resetClock(r.now, r.round)
	}
	horizon := min(r.goal, r.settled)
	byHost := r.route(horizon)
	for _, h := range r.hosts {
		r.sendAdvance(h, byHost[h.Member])
	}
	r.horizon = horizon
	r.watches = nil
	r.ordersDue = false
	r.compact(horizon)
}

func (r *realtime) allReady() bool {
	return !slices.ContainsFunc(r.hosts, func(h *realtimeHost) bool { return !h.ready }) && (r.observer == nil || r.observer.ready)
}

// sendAdvance sends a host what is new. One that is away is told nothing, so that no
// queue grows for it, and is brought up to date when it returns.
func (r *realtime) sendAdvance(h *realtimeHost, amendments []plan.Amendment) {
	if !h.ready || h.away && h.started {
		h.missedOrders = true
		return
	}
	advance := proto.Advance{Horizon: r.newest, Amendments: amendments, Watches: r.watches, ObserverAway: r.observer != nil && r.observer.away}
	if r.newest == r.Journal.Round {
		advance.Horizon++ // no host has begun
	}
	if !h.started || h.missedOrders {
		advance.Amendments = append([]plan.Amendment{{Changes: r.inForceOn(h.Member)}}, amendments...)
	} else if len(amendments)+len(r.watches) == 0 && !r.ordersDue {
		return
	}
	if r.stopping {
		advance.Snapshot = &proto.SnapshotRequest{Round: r.last, Stop: true}
	}
	h.started = true
	h.missedOrders = false
	r.effects.Send(h.State, proto.Order{Advance: &advance})
}

// finished reports whether everyone who is there has stopped.
func (r *realtime) finished() bool {
	if r.stopping && r.began.IsZero() {
		return true
	}
	gaveUp := r.stopping && r.now.Sub(r.heardAt) > stopTimeout+2*r.Clock.Period
	// A host that joined in the last round stops without having played it.
	pastLast := r.last > 0 && r.newest >= r.last
	for _, h := range r.hosts {
		pastLast = pastLast || h.stopped
		if gone := h.away || r.stopping && !h.Present; !h.stopped && !gone {
			return gaveUp
		}
	}
	return (r.stopping || pastLast) && r.observerIsDone()
}

func (r *realtime) end() error {
	r.round = r.newest
	for _, event := range r.Journal.Stats.Finish(r.round) {
		r.emit(event)
	}
	r.emitReached(r.round)
	r.outcome.Curve = r.curve.Curve()
	r.outcome.Timing = new(r.Journal.Stats.Timing())
	return r.flush()
}

func (m *Machine) isRealtime() bool { return m.Journal != nil }
