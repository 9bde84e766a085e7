package coordinator

import (
	"context"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/psimesh/psimesh/proto"
)

// Outages turns a host's absence into a crash of its agents, so that it is
// repaired, shown and measured as an injected one is.
type Outages interface {
	// Begin crashes the agents, under a name that starts with prefix.
	Begin(prefix string, agents []string) error
	// End ends the outages whose names start with prefix.
	End(prefix string) error
}

const (
	outagePrefix = "outage-"
	// A host is away once both its frames and its journal are this far behind.
	awayRounds = 3
	awayTime   = 200 * time.Millisecond
	// Without a neighbour to bear witness, its journal must stay behind this long.
	awayGrace = 2 * time.Second
)

// whereabouts says whether a host takes part.
type whereabouts struct {
	away        bool
	behindSince time.Time // zero while it keeps up
}

type wallObserver struct {
	*MemberState
	ready, away, done bool
	inStepAt          time.Time // when it last answered, or no host did
	stoppedAt         time.Time
}

// watchMembers lets new processes join, and notes who has gone or come back.
func (w *wall) watchMembers(ctx context.Context, now time.Time) error {
	w.cluster.noteProgress(w.Run)
	for i, m := range w.Run.members() {
		replaced := m.Joined && m.conn != w.members[i].conn
		if !replaced {
			m.conn = w.members[i].conn // a newcomer counts once it has joined
		}
		if w.members[i] = m; !replaced {
			continue
		}
		w.outcome.Recoveries++
		w.note("rejoin", "a new process takes up %s", w.describe(m.Member))
		if m.Member == proto.Observer {
			w.startObserver()
		} else {
			w.startHost(w.host(m.Member))
		}
	}
	if w.began.IsZero() {
		return w.checkSilence(w.members)
	}
	for _, h := range w.hosts {
		w.locate(h, now)
	}
	w.watchObserver(now)
	if ctx.Err() == nil && now.Sub(w.heardAt) > w.Patience+2*w.Clock.Period {
		// The coordinator may be the one that stood still, so count in its own heartbeats too.
		if !slices.ContainsFunc(w.hosts, func(h *wallHost) bool { return h.Silence <= w.Patience }) {
			return fmt.Errorf("no host has been heard for more than %v; start them again and resume the run", w.Patience)
		}
	}
	return nil
}

func (w *wall) host(m proto.Member) *wallHost {
	i, _ := slices.BinarySearchFunc(w.hosts, m, func(h *wallHost, m proto.Member) int { return int(h.Member - m) })
	return w.hosts[i]
}

// locate judges a host by the other hosts, and never by the coordinator's own
// clock: when the coordinator or the broker is away, all seem silent and none is.
func (w *wall) locate(h *wallHost, now time.Time) {
	limit := max(awayRounds, w.Clock.Rounds(awayTime))
	current := func(h *wallHost) bool { return w.newest-h.through < limit }
	unheard := slices.ContainsFunc(w.hosts, func(witness *wallHost) bool {
		return !witness.away && current(witness) && witness.unheard[h.Member] >= limit
	})
	awaited := !h.stopped && slices.ContainsFunc(w.hosts, func(other *wallHost) bool { return other.stopped })
	if current(h) && !awaited {
		h.behindSince = time.Time{}
	} else if h.behindSince.IsZero() {
		h.behindSince = now
	}
	prefix := fmt.Sprintf("%shost-%d-", outagePrefix, h.Member)
	switch {
	case h.away && current(h) && !unheard && h.behindSince.IsZero():
		h.away = false
		w.note("host-back", "%s is back", w.describe(h.Member))
		w.amend(func() error { return w.Outages.End(prefix) })
	case h.away || h.stopped || h.behindSince.IsZero():
	case unheard && !current(h) || now.Sub(h.behindSince) > awayGrace+2*w.Clock.Period:
		h.away = true
		w.note("host-away", "%s is away since round %d; the others go on without it", w.describe(h.Member), h.through+1)
		w.amend(func() error { return w.Outages.Begin(prefix, w.Names[h.first:h.end]) })
	}
}

// amend changes the schedule, unless the run's last rounds are settled already.
func (w *wall) amend(change func() error) {
	const scheduleNotice = 2
	if w.stopping || w.last > 0 && w.settled+scheduleNotice > w.last {
		return
	}
	if err := change(); err != nil {
		w.log.Warn("the weights stay as they are", zap.Error(err))
	}
}

func (w *wall) startObserver() {
	start := w.start(proto.Observer)
	start.Round, start.Clock, start.ObserverState = w.newest, &w.Clock, w.ObserverState
	*w.observer = wallObserver{MemberState: w.observer.MemberState, away: w.observer.away}
	w.observer.conn.Post(proto.Encode(proto.Order{Start: start}))
}

func (w *wall) takeObserver(r *proto.Report) {
	w.observer.ready = true
	for _, save := range r.Saves {
		if save.Mark.Save {
			w.ObserverState = save.State
		}
		if save.Final != nil {
			w.outcome.Finding, w.observer.done = save.Final.Finding, true
		}
	}
}

func (w *wall) watchObserver(now time.Time) {
	o := w.observer
	if o == nil {
		return
	}
	// When the coordinator itself was away all are silent, and their heartbeats come back one by one.
	silent := !o.Present || !o.ready || o.Silence > noticeable
	if !silent || !slices.ContainsFunc(w.hosts, func(h *wallHost) bool { return h.Silence <= noticeable/2 }) {
		o.inStepAt = now
	}
	if o.away == silent || silent && now.Sub(o.inStepAt) < noticeable/2 {
		return
	}
	if o.away, w.news = !o.away, true; o.away {
		w.note("observer-away", "the observer is away, and misses the taps until it is back")
	} else {
		w.note("observer-back", "the observer is back")
	}
}

// observerIsDone asks the observer for its result. If it is away, its latest finding stands.
func (w *wall) observerIsDone() bool {
	o := w.observer
	if o == nil || o.done || o.away {
		return true
	}
	if o.stoppedAt.IsZero() {
		o.stoppedAt = time.Now()
		o.conn.Post(proto.Encode(proto.Order{Advance: &proto.Advance{Mark: &proto.Mark{Round: w.newest, Stop: true}}}))
	}
	return time.Since(o.stoppedAt) > w.Patience
}
