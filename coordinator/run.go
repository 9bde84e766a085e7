package coordinator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/psimesh/psimesh/coordinator/curve"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
)

// Job is what to run.
type Job struct {
	plan.Run
	Rounds   int           // 0: until stopped
	Pace     time.Duration // 0: as fast as possible
	Realtime *Realtime     // nil: lockstep
	Schedule Schedule
	Store    Store
	From     *result.Checkpoint // nil: from the beginning
	// Record keeps the rows of taps that the observer passes on. A rollback repeats some.
	Record func(rows []byte) error
	// Patience is how long a member may be away before the run fails.
	Patience         time.Duration
	CheckpointPeriod time.Duration
}

// Schedule says what changes at which round.
type Schedule interface {
	// Through returns what it has not yet returned, up to and including round.
	Through(ctx context.Context, round int) ([]plan.Amendment, []schedule.Event, error)
}

// Store keeps what must outlast the coordinator.
type Store interface {
	SaveCheckpoint(*result.Checkpoint) error
	// AddEvent reports whether the event is new, and not one that a resumed run meets again.
	AddEvent(schedule.Event) (bool, error)
}

// Run is a job on a cluster. One goroutine, that of Execute, owns its state.
type Run struct {
	Job
	cluster   *Cluster
	log       *zap.Logger
	placement proto.Placement
	commands  chan func()
	done      chan struct{}
	snapshot  atomic.Pointer[Snapshot]

	history
	outcome result.Outcome
	epoch   *epoch // nil between epochs
	last    int    // the round to stop after; 0 while there is none
	paused  bool
	silent  map[proto.Member]bool
	traced  map[int]bool
	failure error // of the store, found where it could not be returned
}

// NewRun prepares a run, which Execute carries out.
func (c *Cluster) NewRun(job Job) *Run {
	r := &Run{
		Job: job, cluster: c, log: c.Log, placement: proto.Placement{Agents: len(job.Agents), Hosts: c.Hosts},
		commands: make(chan func()), done: make(chan struct{}), last: job.Rounds,
		silent: map[proto.Member]bool{}, traced: map[int]bool{},
		history: history{checkpoint: job.From, standing: map[int]plan.Change{}},
	}
	if job.Realtime != nil {
		r.checkpoint = &result.Checkpoint{Round: job.Realtime.Past.Round, Curve: job.Realtime.Past.Ledger.Curve.Curve()}
	} else if job.From == nil {
		r.checkpoint = &result.Checkpoint{}
	}
	r.outcome = result.Outcome{Status: result.Completed, Curve: r.checkpoint.Curve, Recoveries: r.checkpoint.Recoveries}
	r.publish()
	return r
}

var (
	// errRollBack ends an epoch so that the next starts from the checkpoint.
	errRollBack = errors.New("roll back")
	// errCannotStop is an interruption at which members were not there to save their state.
	errCannotStop = errors.New("interrupted")
)

// Execute runs the job to its end. Cancelling ctx stops it at the horizon, with
// a checkpoint. Whatever happens, the outcome holds the results so far.
func (r *Run) Execute(ctx context.Context) result.Outcome {
	defer close(r.done)
	err := r.extend(ctx, r.checkpoint.Round)
	r.commit(r.checkpoint)
	if err == nil {
		err = errRollBack
	}
	for errors.Is(err, errRollBack) {
		var members []MemberState
		if members, err = r.gather(ctx); err == nil && r.Realtime != nil {
			err = r.runOnWallClock(ctx, members)
		} else if err == nil {
			err = r.runEpoch(ctx, members)
		}
	}
	switch {
	case errors.Is(err, errCannotStop) || errors.Is(err, context.Canceled):
		r.outcome.Status = result.Interrupted
	case err != nil:
		r.outcome.Status, r.outcome.Cause = result.Failed, err
	}
	r.publish()
	r.outcome.AgentErrors = r.Snapshot().AgentErrors
	return r.outcome
}

// note records something that happened to the cluster itself.
func (r *Run) note(kind, format string, args ...any) {
	r.emit(schedule.Event{Round: r.round(), Kind: kind, Message: fmt.Sprintf(format, args...)})
}

func (r *Run) emit(event schedule.Event) {
	isNew, err := r.Store.AddEvent(event)
	if isNew {
		r.log.Info(event.Message, zap.String("event", event.Kind), zap.Int("round", event.Round), agentsOf(event))
	}
	r.failure = cmp.Or(r.failure, err)
}

// agentsOf lets a filter on agents find an event's line.
func agentsOf(event schedule.Event) zap.Field {
	const most = 100
	names := slices.Clone(event.Agents[:min(len(event.Agents), most)])
	for _, link := range event.Links[:min(len(event.Links), most/2)] {
		names = append(names, link[:]...)
	}
	if slices.Sort(names); len(names) == 0 {
		return zap.Skip()
	}
	return zap.Strings("agents", slices.Compact(names))
}

// round returns the latest round that every agent has combined.
func (r *Run) round() int {
	if r.epoch == nil {
		return r.outcome.Curve.Rounds()
	}
	return r.epoch.round
}

// watchCurve looks for divergence in the new points. A diverged run is taken
// back and stopped at that very round, so that its results repeat too.
func (r *Run) watchCurve(c curve.Curve) error {
	checked := r.outcome.Curve.Rounds()
	r.outcome.Curve = c
	if r.outcome.Status == result.Diverged {
		return nil
	}
	round := c.BlownUp(checked, r.Scale)
	if round == 0 {
		return nil
	}
	r.outcome.Status, r.last = result.Diverged, round
	return errRollBack
}
