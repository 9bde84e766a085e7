package control

import (
	"fmt"
	"slices"
	"time"

	"github.com/psimesh/psimesh/internal/membership"
	"github.com/psimesh/psimesh/proto"
)

// On the wall clock a host's absence becomes a crash of its agents, so that it
// is repaired, shown and measured as an injected one is.
const (
	// A host is away once both its frames and its journal are this far behind.
	awayRounds = 3
	awayTime   = 200 * time.Millisecond
	// If no neighbour reports it missing, its journal must stay behind this long.
	awayGrace = 2 * time.Second
)

type realtimeObserver struct {
	membership.State
	ready, away, done bool
	inStepAt          time.Time // when it last answered, or no host did
	stopping          bool
}

// watchMembers lets new processes join, and notes who has gone or come back.
func (r *realtime) watchMembers() error {
	if r.membersChanged {
		r.membersChanged = false
		for _, s := range r.members {
			r.update(s)
		}
	}
	if r.began.IsZero() {
		return r.checkSilence()
	}
	for _, h := range r.hosts {
		r.checkLiveness(h)
	}
	r.watchObserver()
	// The coordinator may be the one that stood still, so count in its own heartbeats too.
	answering := slices.ContainsFunc(r.hosts, func(h *realtimeHost) bool { return h.Silence <= r.Patience })
	if !r.interrupted && !answering && r.now.Sub(r.heardAt) > r.Patience+2*r.Clock.Period {
		return fmt.Errorf("no host has been heard for more than %v; start them again and resume the run", r.Patience)
	}
	return nil
}

// update takes a slot's state. A new process counts once it has joined.
func (r *realtime) update(s membership.State) {
	var known *membership.State
	if s.Member == proto.Observer {
		known = &r.observer.State
	} else {
		known = &r.host(s.Member).State
	}
	if !s.Joined || s.Session == known.Session {
		s.Session = known.Session
		*known = s
		return
	}
	*known = s
	r.outcome.Recoveries++
	r.emitf("rejoin", "a new process takes up %s", r.describe(s.Member))
	if s.Member == proto.Observer {
		r.startObserver()
	} else {
		r.startHost(r.host(s.Member))
	}
}

func (r *realtime) awayLimit() int { return max(awayRounds, r.Clock.Rounds(awayTime)) }

// allowForSilence is called as a journal comes. If none came for a while, the broker
// or the coordinator was away. Hosts then reconnect one by one, and the first must not make the rest look away.
func (r *realtime) allowForSilence() {
	if !r.began.IsZero() && r.newest > r.Journal.Round && r.now.Sub(r.heardAt) > time.Duration(r.awayLimit())*r.Clock.Period {
		r.graceUntil = r.now.Add(awayGrace)
	}
}

// checkLiveness judges a host by the other hosts, and never by the coordinator's own
// clock: when the coordinator or the broker is away, all seem silent and none is.
func (r *realtime) checkLiveness(h *realtimeHost) {
	limit := r.awayLimit()
	current := func(h *realtimeHost) bool { return r.newest-h.through < limit }
	unheard := slices.ContainsFunc(r.hosts, func(peer *realtimeHost) bool {
		return !peer.away && current(peer) && peer.unheard[h.Member] >= limit
	})
	awaited := !h.stopped && slices.ContainsFunc(r.hosts, func(other *realtimeHost) bool { return other.stopped })
	if current(h) && !awaited {
		h.behindSince = time.Time{}
	} else if h.behindSince.IsZero() {
		h.behindSince = r.now
	}
	switch {
	case h.away && !unheard && h.behindSince.IsZero():
		h.away = false
		r.emitf("host-back", "%s is back", r.describe(h.Member))
		r.declareAway()
	case h.away || h.stopped || h.behindSince.IsZero() || r.now.Before(r.graceUntil):
	case unheard && !current(h) || r.now.Sub(h.behindSince) > awayGrace+2*r.Clock.Period:
		h.away = true
		r.emitf("host-away", "%s is away since round %d; the others go on without it", r.describe(h.Member), h.through+1)
		r.declareAway()
	}
}

// declareAway changes the schedule, unless the run's last rounds are settled already.
func (r *realtime) declareAway() {
	if r.Ending() {
		return
	}
	var away []proto.Member
	for _, h := range r.hosts {
		if h.away {
			away = append(away, h.Member)
		}
	}
	r.effects.SetAway(away)
}

func (r *realtime) startObserver() {
	start := r.startFor(proto.Observer)
	start.Round = r.newest
	start.Clock = &r.Clock
	start.States = [][]byte{r.Journal.ObserverState}
	*r.observer = realtimeObserver{State: r.observer.State, away: r.observer.away, inStepAt: r.now}
	r.sendStart(r.observer.State, start)
}

func (r *realtime) handleObserverReport(report *proto.Report) {
	r.observer.ready = true
	for _, snapshot := range report.Snapshots {
		if snapshot.Request.Save {
			r.Journal.ObserverState = snapshot.State
		}
		if snapshot.Request.Stop {
			r.observer.done = true
		}
	}
}

func (r *realtime) watchObserver() {
	o := r.observer
	if o == nil {
		return
	}
	// When the coordinator itself was away all are silent, and their heartbeats come back one by one.
	silent := !o.Present || !o.ready || o.Silence > silenceThreshold
	if !silent || !slices.ContainsFunc(r.hosts, func(h *realtimeHost) bool { return h.Silence <= silenceThreshold/2 }) {
		o.inStepAt = r.now
	}
	if o.away == silent || silent && r.now.Sub(o.inStepAt) < silenceThreshold/2 {
		return
	}
	o.away = silent
	r.ordersDue = true
	if o.away {
		r.emitf("observer-away", "the observer is away, and misses the taps until it is back")
	} else {
		r.emitf("observer-back", "the observer is back")
	}
}

// observerIsDone asks the observer for its result. If it is away, its latest estimate stands.
func (r *realtime) observerIsDone() bool {
	o := r.observer
	if o == nil || o.done || o.away || o.Silence > r.Patience {
		return true
	}
	if !o.stopping {
		o.stopping = true
		r.effects.Send(o.State, proto.Order{Advance: &proto.Advance{Snapshot: &proto.SnapshotRequest{Round: r.newest, Stop: true}}})
	}
	return false
}
