package coordinator

import (
	"context"
	"fmt"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/coordinator/internal/control"
	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/section"
)

// ErrOver answers a request to a run that has ended, or is about to.
var ErrOver = control.ErrOver

type (
	// Snapshot is a run at one moment.
	Snapshot = control.Snapshot
	// Diagnosis is what holds it up.
	Diagnosis = control.Diagnosis
	// RoundTimes is a histogram of how long its rounds took.
	RoundTimes = control.RoundTimes
)

// The causes of a Diagnosis that others act on.
const (
	BrokerAway   = control.BrokerAway
	LossyLink    = control.LossyLink
	SlowLink     = control.SlowLink
	SlowHost     = control.SlowHost
	SlowObserver = control.SlowObserver
)

func (r *Run) storeSnapshot(m *control.Machine) {
	s := m.Snapshot()
	s.Spares = r.registry.Spares()
	r.snapshot.Store(s)
}

// Snapshot returns the run as it was at most a tenth of a second ago. It never waits.
func (r *Run) Snapshot() *Snapshot { return r.snapshot.Load() }

// Hosts returns over how many hosts the agents are spread.
func (r *Run) Hosts() int { return r.placement().Hosts }

// do runs f on the machine's own goroutine.
func (r *Run) do(ctx context.Context, f func(*control.Machine) error) error {
	answer := make(chan error, 1)
	select {
	case r.commands <- func(m *control.Machine) { answer <- f(m) }:
		return <-answer
	case <-r.over.Done():
		return ErrOver
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Pause holds the horizon where it is, or lets it move again.
func (r *Run) Pause(ctx context.Context, paused bool) error {
	return r.do(ctx, func(m *control.Machine) error {
		err := m.Pause(paused)
		r.storeSnapshot(m)
		return err
	})
}

// Trace turns an agent's log line for each exchange on or off.
func (r *Run) Trace(ctx context.Context, agent int, on bool) error {
	return r.do(ctx, func(m *control.Machine) error {
		m.Trace(agent, on)
		return nil
	})
}

// Watch grants an outside observer the taps of as many rounds as asked for, as soon as it can.
func (r *Run) Watch(ctx context.Context, asked proto.Watch) (granted proto.Watch, err error) {
	err = r.do(ctx, func(m *control.Machine) (err error) {
		granted, err = m.Watch(asked)
		return err
	})
	return granted, err
}

// ChangeFaults adds or ends faults, by calling one of the schedule's methods with
// the Save that it is given. It may be called twice, first on a copy.
func (r *Run) ChangeFaults(ctx context.Context, change func(*schedule.Schedule, schedule.Save) error) error {
	select {
	case <-r.caughtUp:
	case <-r.over.Done():
		return ErrOver
	case <-ctx.Done():
		return ctx.Err()
	}
	r.changing.RLock()
	defer r.changing.RUnlock()
	return r.changeFaults(ctx, change)
}

func (r *Run) changeFaults(ctx context.Context, change func(*schedule.Schedule, schedule.Save) error) error {
	p := r.job.Plan
	if p.Program.Deadlines {
		if err := p.Schedule.Precompute(r.over, change); err != nil {
			return err
		}
	}
	err := r.do(ctx, func(m *control.Machine) error {
		if m.Ending() {
			return ErrOver
		}
		return nil
	})
	if err != nil {
		return err
	}
	return change(p.Schedule, r.saveFaults)
}

// saveFaults writes a live change into the run's scenario, before any agent hears of it.
func (r *Run) saveFaults(faults []section.Choice[fault.Fault]) error {
	changed := *r.job.Plan.Scenario
	changed.Faults = faults
	if err := r.job.Folder.WriteScenario(&changed); err != nil {
		return fmt.Errorf("nothing was changed, because the scenario could not be saved: %w", err)
	}
	return nil
}
