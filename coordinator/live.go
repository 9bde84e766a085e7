package coordinator

import (
	"context"
	"errors"

	"github.com/psimesh/psimesh/coordinator/curve"
	"github.com/psimesh/psimesh/coordinator/journal"
	"github.com/psimesh/psimesh/proto"
)

// ErrOver answers a request to a run that has ended, or is about to.
var ErrOver = errors.New("the run is over")

// Snapshot is a run at one moment. Nothing in it changes later.
type Snapshot struct {
	Round           int // every agent has combined it
	Rounds          int // 0: until stopped
	RoundsPerSecond float64
	Paused          bool
	Recoveries      int
	Placement       proto.Placement
	Members         []MemberState
	Curve           curve.Curve
	AgentErrors     []float64       // each agent's MSD at the curve's last point
	Timing          *journal.Timing // nil in lockstep
	Finding         []byte          // the observer's latest estimate.Result, for proto.Decode
}

// Snapshot returns the run as it was at most a tenth of a second ago. It never waits.
func (r *Run) Snapshot() *Snapshot { return r.snapshot.Load() }

func (r *Run) publish() {
	s := &Snapshot{
		Round: r.round(), Rounds: r.Rounds, Paused: r.paused, Recoveries: r.outcome.Recoveries,
		Placement: r.placement, Members: r.members(), Curve: r.outcome.Curve, Finding: r.outcome.Finding, Timing: r.outcome.Timing,
	}
	if r.epoch != nil {
		s.RoundsPerSecond, s.AgentErrors = r.epoch.currentRate(), r.epoch.curve.AgentErrors()
	} else if before := r.Snapshot(); before != nil {
		s.AgentErrors = before.AgentErrors
	}
	r.snapshot.Store(s)
}

// do runs f on the run's own goroutine.
func (r *Run) do(ctx context.Context, f func() error) error {
	answer := make(chan error, 1)
	select {
	case r.commands <- func() { answer <- f() }:
		return <-answer
	case <-r.done:
		return ErrOver
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Amend calls change while the horizon stands still, with the first round that
// is not settled yet. Only in there may the schedule be touched. A change must
// be on disk before it returns, so that it survives the coordinator.
func (r *Run) Amend(ctx context.Context, change func(nextRound int) error) error {
	return r.do(ctx, func() error {
		if r.last > 0 && r.settled >= r.last || r.epoch != nil && r.epoch.stopping {
			return ErrOver
		}
		return change(r.settled + 1)
	})
}

// Pause holds the horizon where it is, or lets it move again.
func (r *Run) Pause(ctx context.Context, paused bool) error {
	return r.do(ctx, func() error {
		if r.Realtime != nil {
			return errors.New("a run on the wall clock cannot be paused")
		}
		if paused && !r.paused {
			r.note("pause", "paused at round %d", r.settled)
		} else if r.paused && !paused {
			r.note("continue", "continuing")
		}
		r.paused = paused
		r.publish()
		return nil
	})
}

// Trace turns an agent's line per round on or off.
func (r *Run) Trace(ctx context.Context, agent int, on bool) error {
	return r.do(ctx, func() error {
		if r.traced[agent] = true; !on {
			delete(r.traced, agent)
		}
		if r.epoch != nil {
			r.epoch.trace(agent, on)
		}
		return nil
	})
}

func (e *epoch) trace(agent int, on bool) {
	trace := &proto.Trace{Agent: agent, On: on, Neighbours: map[int]string{}}
	for _, neighbour := range e.Agents[agent].Neighbours {
		trace.Neighbours[neighbour] = e.Names[neighbour]
	}
	for _, m := range e.members {
		if m.Member == e.placement.Host(agent) && m.conn != nil {
			m.conn.Post(proto.Encode(proto.Order{Trace: trace}))
		}
	}
}

// Watch grants an outside observer the taps of as many rounds as asked for. They
// begin at From if the horizon has not passed it, and else as soon as they can.
// A rollback cancels the grant, and repeats rounds.
func (r *Run) Watch(ctx context.Context, w proto.Watch) (proto.Watch, error) {
	const maxPendingWatches = 64
	err := r.do(ctx, func() error {
		if r.epoch == nil || len(r.epoch.watches) >= maxPendingWatches {
			return errors.New("the run is not advancing; try again")
		}
		if r.epoch.stopping {
			return ErrOver
		}
		late := max(r.epoch.horizon+1-w.From, 0)
		w.From, w.To = w.From+late, w.To+late
		r.epoch.watches = append(r.epoch.watches, w)
		return nil
	})
	return w, err
}
