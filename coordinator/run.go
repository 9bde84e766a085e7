// Package coordinator is the role that runs a plan on hosts and an observer. It is
// the I/O round the state machine in internal/control: the members' streams, the
// run folder, and the goroutines that solve for weights. It is not a supported API.
package coordinator

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/psimesh/psimesh/agent"
	"github.com/psimesh/psimesh/coordinator/internal/control"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/alarm"
	"github.com/psimesh/psimesh/internal/membership"
	"github.com/psimesh/psimesh/proto"
)

// snapshotPeriod is how often the snapshot is renewed, and the members are checked.
const snapshotPeriod = 100 * time.Millisecond

// Job is what to run.
type Job struct {
	Plan   *planner.Plan
	Folder *result.Folder
	From   result.Checkpoint // zero: from the beginning
	// Replays is the folder of the run that this one repeats, if any.
	Replays string
	Kinds   agent.Kinds // to compute a journal again
	// Record keeps the rows of taps that the observer passes on. A rollback repeats some.
	Record func(rows []float64) error
	// Networked says that the broker is an outside one, so that links to it can be slow.
	Networked bool
	// Patience is how long a member may be away before the run fails.
	Patience         time.Duration
	CheckpointPeriod time.Duration
}

// Run is a job on a registry's members. Its methods may be called from any goroutine.
type Run struct {
	job      Job
	registry *membership.Registry
	snapshot atomic.Pointer[Snapshot]
	commands chan func(*control.Machine)
	caughtUp chan struct{} // closed once the schedule has reached the round that the run goes on from

	// over is cancelled when the run ends. Execute then locks changing, to wait for any change of faults.
	over     context.Context
	end      context.CancelFunc
	changing sync.RWMutex
}

// NewRun prepares a run, which Execute carries out.
func NewRun(registry *membership.Registry, job Job) *Run {
	r := &Run{job: job, registry: registry, commands: make(chan func(*control.Machine)), caughtUp: make(chan struct{})}
	r.over, r.end = context.WithCancel(context.Background())
	r.storeActivity("")
	return r
}

// storeActivity is the snapshot before the machine runs.
func (r *Run) storeActivity(activity string) {
	r.snapshot.Store(&Snapshot{
		Round: r.job.From.Round, Rounds: int(r.job.Plan.Scenario.Rounds), Curve: r.job.From.Curve, Recoveries: r.job.From.Recoveries,
		Placement: r.placement(), Activity: activity,
	})
}

func (r *Run) placement() proto.Placement {
	return proto.Placement{Agents: len(r.job.Plan.Agents), Hosts: r.registry.Hosts}
}

// Execute runs the job to its end. Cancelling ctx stops it at the horizon, with
// a checkpoint. Whatever happens, the outcome holds the results so far.
func (r *Run) Execute(ctx context.Context) result.Outcome {
	out := r.newEffects()
	outcome, err := r.execute(ctx, out)
	r.end()
	r.changing.Lock()
	defer r.changing.Unlock()
	err = errors.Join(err, out.finish())
	switch {
	case errors.Is(err, context.Canceled):
		outcome.Status = result.Interrupted
	case err != nil && outcome.Status != result.Failed:
		outcome.Status = result.Failed
		outcome.Cause = err
	}
	return outcome
}

func (r *Run) execute(ctx context.Context, out *effects) (result.Outcome, error) {
	p := r.job.Plan
	config := control.Config{
		Plan: &p.Run, Hosts: r.registry.Hosts, Rounds: int(p.Scenario.Rounds), From: r.job.From, Clock: p.Clock(), Networked: r.job.Networked,
		Patience: r.job.Patience, CheckpointPeriod: r.job.CheckpointPeriod, Memory: p.Memory, FirstEpoch: rand.Uint32(), Log: r.registry.Log,
	}
	if r.job.Replays == "" {
		config.Pace = p.RealPace()
	}
	if err := r.loadRepairs(out.repairs); err != nil {
		return result.Outcome{}, err
	}
	if !p.Program.Deadlines {
		return r.drive(ctx, control.New(config, out), out), nil
	}
	if r.job.Replays != "" {
		return r.replayJournal(ctx, out.journal)
	}
	past, notes, err := r.resumeJournal(ctx, out.journal)
	if err != nil {
		return result.Outcome{}, err
	}
	config.Journal = past
	outcome := r.drive(ctx, control.New(config, out), out)
	outcome.Notes = notes
	return outcome, nil
}

// drive feeds the machine until it is done.
func (r *Run) drive(ctx context.Context, m *control.Machine, out *effects) result.Outcome {
	reports, changed, stopListening := r.registry.Listen()
	defer stopListening()
	out.startWorkers()
	tick := time.NewTicker(snapshotPeriod)
	defer tick.Stop()
	due, interrupt := alarm.New(), ctx.Done()
	announceCaughtUp := sync.OnceFunc(func() { close(r.caughtUp) })
	furthest := -1

	m.Members(r.registry.Members())
	for renew := true; ; {
		_ = due.Set(m.Advance(time.Now()), nil)
		outcome, done := m.Outcome()
		if renew || done {
			r.storeSnapshot(m)
		}
		if done {
			return outcome
		}
		if m.CaughtUp() {
			announceCaughtUp()
		}
		if round := outcome.Curve.Rounds(); round > furthest {
			furthest = round
			r.registry.ForgiveDeaths()
		}

		renew = false
		select {
		case report := <-reports:
			m.Report(time.Now(), report.From, &report.Report)
		case answer := <-out.settled:
			m.Fail(answer.err)
			if answer.err == nil {
				m.Settled(answer.Batch)
			}
		case <-changed:
			m.Members(r.registry.Members())
		case <-tick.C:
			m.Members(r.registry.Members())
			m.Fail(r.registry.Failure(r.job.Patience))
			m.Diagnose(time.Now(), r.registry.Bus.Link())
			renew = true
		case command := <-r.commands:
			command(m)
		case <-interrupt:
			interrupt = nil
			m.Interrupt(time.Now())
		case <-due.C:
		}
	}
}
