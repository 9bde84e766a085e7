package control

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/psimesh/psimesh/coordinator/internal/journal"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/internal/curve"
	"github.com/psimesh/psimesh/internal/membership"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
)

// Effects is what a Machine asks of its surroundings. None may call the Machine back.
type Effects interface {
	Checkpoints
	// Send queues an order for the process that holds a slot.
	Send(to membership.State, order proto.Order)
	// Settle asks the schedule what happens up to a round. The answer goes to Settled.
	Settle(round int)
	// SetAway has the agents of these hosts, and of no others, crashed in the schedule. It may take its time.
	SetAway(hosts []proto.Member)
	// AddEvent reports whether the event is new, and not one that a resumed run meets again.
	AddEvent(schedule.Event) (bool, error)
	// Record keeps the rows of taps that the observer passes on. A rollback repeats some.
	Record(rows []float64) error
	AppendJournal(proto.Segment) error
}

// Checkpoints keeps the states of a run in lockstep, so that the Machine need not.
type Checkpoints interface {
	// BeginCheckpoint gives up any that was not committed.
	BeginCheckpoint(round int) error
	PutState(agent int, state []byte) error
	// CommitCheckpoint returns, with the time that all the writing took, once it is safe.
	CommitCheckpoint(recoveries int, c curve.Curve) (time.Duration, error)
	// States returns those of the latest, for the agents from first up to end. The observer's is at proto.Observer.
	States(first, end int) ([][]byte, error)
}

// Config is what to run.
type Config struct {
	Plan   *plan.Run
	Hosts  int
	Rounds int           // 0: until stopped
	Pace   time.Duration // 0: as fast as possible
	From   result.Checkpoint

	// On the wall clock, Journal is the run as far as its journal goes. It is nil in lockstep.
	Journal *journal.State
	Clock   proto.Clock

	// Networked says that the broker is an outside one, so that links to it can be slow.
	Networked bool
	// Patience is how long a member may be away before the run fails.
	Patience         time.Duration
	CheckpointPeriod time.Duration
	// Memory returns the bytes that a host of some agents needs.
	Memory func(first, end int) int64
	// FirstEpoch is drawn at random, so that nothing of an earlier coordinator passes for this one's.
	FirstEpoch uint32
	Log        *zap.Logger
}

// epoch is the part of the work that depends on the clock.
type epoch interface {
	// handleReport takes a report of this epoch.
	handleReport(from proto.Member, r *proto.Report) error
	// advance returns when it is next due, or zero.
	advance() (time.Time, error)
	// reachedBy returns a host's latest round, or less than 0 for a member that is not ready.
	reachedBy(proto.Member) int
	// end is called once, however the epoch ends.
	end() error
}

var (
	// errRollBack ends an epoch so that the next starts from the checkpoint.
	errRollBack = errors.New("roll back")
	// errDone ends the run, with the status that its outcome has.
	errDone = errors.New("done")
)

// Machine coordinates one run.
type Machine struct {
	Config
	effects   Effects
	placement proto.Placement
	now       time.Time

	members []membership.State // those that the run needs
	watchdog
	diagnoser
	roundTimer
	amendmentLog

	epoch   epoch // nil between epochs
	epochID uint32
	curve   *curve.Builder
	round   int
	horizon int
	pacer

	last        int // the round to stop after; 0 while there is none
	interrupted bool
	stopping    bool      // the order to stop is out
	heardAt     time.Time // when a report last came, or the interruption
	paused      bool
	traced      map[int]bool
	watches     []proto.Watch // to go with the next Advance

	outcome result.Outcome
	err     error // of an event, for Advance to act on
	done    bool
}

// New returns a machine that waits for its members.
func New(config Config, effects Effects) *Machine {
	m := &Machine{
		Config: config, effects: effects, placement: proto.Placement{Agents: len(config.Plan.Agents), Hosts: config.Hosts},
		epochID: config.FirstEpoch | 1, last: config.Rounds, traced: map[int]bool{},
		watchdog: watchdog{silent: map[proto.Member]bool{}}, amendmentLog: amendmentLog{inForce: map[int]plan.Change{}},
	}
	if past := config.Journal; past != nil {
		m.From = result.Checkpoint{Round: past.Round, Curve: past.Stats.Curve.Curve()}
	}
	m.round = m.From.Round
	m.outcome = result.Outcome{Status: result.Completed, Curve: m.From.Curve, Recoveries: m.From.Recoveries}
	return m
}

// Fail ends the run at the next Advance.
func (m *Machine) Fail(err error) {
	if m.err == nil || errors.Is(m.err, errRollBack) && err != nil {
		m.err = err
	}
}

// Interrupt stops the run at the horizon, with a checkpoint.
func (m *Machine) Interrupt(now time.Time) {
	m.interrupted = true
	m.heardAt = now
}

// Report takes what a member sent.
func (m *Machine) Report(now time.Time, from proto.Member, r *proto.Report) {
	if m.epoch == nil || m.err != nil || r.Epoch != m.epochID {
		return
	}
	m.now = now
	if r.Failure != "" {
		m.Fail(fmt.Errorf("%v: %s", from, r.Failure))
		return
	}
	m.outcome.Resent += r.Resent
	m.outcome.Overflowed += r.Overflowed
	if r.Estimate != nil {
		m.outcome.Estimate = r.Estimate
	}
	if len(r.Recorded) > 0 {
		if err := m.effects.Record(r.Recorded); err != nil {
			m.Fail(fmt.Errorf("recording the taps: %w", err))
			return
		}
	}
	m.Fail(m.epoch.handleReport(from, r))
}

// Advance does what has become possible. It returns when it is next due, or zero.
// Members must be given at least once a heartbeat, which is when patience runs out.
func (m *Machine) Advance(now time.Time) (due time.Time) {
	m.now = now
	for !m.done {
		if m.err == nil && m.epoch == nil {
			m.Fail(m.beginEpoch())
		}
		if m.err == nil && m.epoch != nil {
			var err error
			due, err = m.epoch.advance()
			m.Fail(err)
		}
		if m.err == nil {
			m.timeRounds()
			return due
		}
		m.endEpoch()
		if errors.Is(m.err, errRollBack) {
			m.err = nil
			continue
		}
		m.done = true
		if !errors.Is(m.err, errDone) {
			m.outcome.Status = result.Failed
			m.outcome.Cause = m.err
		}
	}
	return time.Time{}
}

// Outcome returns the results so far, and whether the run is over.
func (m *Machine) Outcome() (result.Outcome, bool) { return m.outcome, m.done }

// beginEpoch begins an epoch once all members are there, and the schedule has caught up with the checkpoint.
func (m *Machine) beginEpoch() error {
	if m.interrupted {
		return m.giveUp()
	}
	m.settle(m.From.Round)
	if m.members == nil || !m.allJoined() || !m.CaughtUp() {
		m.logAbsent()
		return m.checkSilence()
	}
	if err := m.checkMemory(); err != nil {
		return err
	}
	m.epochID += 2
	m.round, m.horizon = m.From.Round, m.From.Round
	m.pacer = pacer{goal: m.From.Round, beganAtRound: m.From.Round}
	m.logAbsentAt = time.Time{}
	m.stopping = false
	m.watches = nil
	if m.isRealtime() {
		m.epoch = newRealtime(m)
		return nil
	}
	l := newLockstep(m)
	m.epoch = l
	return l.startMembers()
}

// giveUp ends an interrupted run whose members are not there to save their state.
func (m *Machine) giveUp() error {
	m.outcome.Status = result.Interrupted
	return errDone
}

func (m *Machine) endEpoch() {
	if m.epoch == nil {
		return
	}
	if err := m.epoch.end(); err != nil && (errors.Is(m.err, errDone) || errors.Is(m.err, errRollBack)) {
		m.err = err
	}
	m.epoch = nil
	m.outcome.AgentErrors = m.curve.AgentErrors()
	m.outcome.RoundsTimed += m.round - m.beganAtRound
	if !m.began.IsZero() {
		m.outcome.Elapsed += m.now.Sub(m.began) - m.pausedFor
	}
}

// startFor tells a member its own part of the plan.
func (m *Machine) startFor(member proto.Member) *proto.Start {
	start := &proto.Start{Epoch: m.epochID, Placement: m.placement}
	if member == proto.Observer {
		start.Observer = m.Plan.Observer
		return start
	}
	first, end := m.placement.Range(member)
	start.Program = m.Plan.Program
	start.Agents, start.Names = m.Plan.Agents[first:end], m.Plan.Names[first:end]
	if o := m.Plan.Observer; o != nil {
		start.TapFrom = o.FromRound
		start.TapState = o.Taps == plan.TapsState
	}
	return start
}

// sendStart begins a process's epoch, with the traces that are on.
func (m *Machine) sendStart(to membership.State, start *proto.Start) {
	m.effects.Send(to, proto.Order{Start: start})
	for _, agent := range slices.Sorted(maps.Keys(m.traced)) {
		if m.placement.Host(agent) == to.Member {
			m.effects.Send(to, m.traceOrder(agent, true))
		}
	}
}

// followCurve takes the curve's new points. It returns the round in which they show the run to diverge, or 0.
func (m *Machine) followCurve() int {
	checked := m.outcome.Curve.Rounds()
	m.outcome.Curve = m.curve.Curve()
	if m.outcome.Status == result.Diverged {
		return 0
	}
	round := m.outcome.Curve.BlownUp(checked, m.Plan.Scale)
	if round > 0 {
		m.outcome.Status = result.Diverged
	}
	return round
}
