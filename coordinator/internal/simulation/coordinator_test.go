package simulation

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/coordinator/internal/control"
	"github.com/psimesh/psimesh/coordinator/internal/journal"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/internal/curve"
	"github.com/psimesh/psimesh/internal/membership"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// disk is the run folder: all that outlasts a coordinator.
type disk struct {
	plan       *plan.Run
	faults     []section.Choice[fault.Fault] // nil until they are changed
	checkpoint result.Checkpoint
	states     map[int][]byte
	journal    []byte
}

// coordinator stands in for the I/O round the control machine, and for the registry.
type coordinator struct {
	liveness
	plan    *planner.Plan
	machine *control.Machine

	round  int // of the checkpoint that is being written
	states map[int][]byte
}

// startCoordinator takes the run up from the disk, on so many hosts.
func (w *world) startCoordinator(hosts int) {
	p, err := w.plan(w.disk)
	if err != nil {
		w.check(err)
		return
	}
	w.disk.plan = cmp.Or(w.disk.plan, &p.Run)
	config := control.Config{
		Plan: &p.Run, Hosts: hosts, Rounds: int(p.Scenario.Rounds), Pace: time.Duration(p.Scenario.Pace), From: w.disk.checkpoint, Clock: p.Clock(),
		Patience: time.Minute, CheckpointPeriod: w.upTo(300 * time.Millisecond), FirstEpoch: w.random.Uint32(), Log: zap.NewNop(),
	}
	if p.Program.Deadlines {
		config.Journal, err = w.replay(p)
		if err != nil {
			w.check(err)
			return
		}
		w.disk.journal = w.disk.journal[:config.Journal.Bytes]
	}
	for slot, old := range w.processes {
		if slot > hosts && old != nil {
			old.dead = true
		}
	}
	w.processes = append(w.processes, make([]*process, hosts+1)...)[:hosts+1]
	for member := proto.Observer; int(member) < hosts; member++ {
		w.after(w.upTo(w.joinWithin), func() { w.startProcess(member) })
	}
	c := &coordinator{liveness: liveness{w: w}, plan: p}
	c.machine = control.New(config, c)
	w.coordinator = c
	c.tick()
}

func (w *world) replay(p *planner.Plan) (*journal.State, error) {
	return journal.Replay(context.Background(), bytes.NewReader(w.disk.journal), journal.Options{Plan: &p.Run, Clock: p.Clock(), Kinds: kinds})
}

// tick admits processes, and tells the machine of every slot.
func (c *coordinator) tick() {
	w := c.w
	states := make([]membership.State, len(w.processes))
	for slot, p := range w.processes {
		states[slot] = membership.State{Member: proto.Member(slot) + proto.Observer}
		if p == nil {
			continue
		}
		if !p.dead && p.connected() && c.connected() && !w.now.Before(p.pausedUntil) {
			c.admit(p)
		}
		if p.served == c {
			states[slot] = membership.State{Member: p.member, Present: true, Joined: true, EverTaken: true, Session: p.session, Silence: w.now.Sub(p.heardAt)}
		}
	}
	c.machine.Members(states)
	c.advance()
	w.after(100*time.Millisecond, func() { c.do(c.tick) })
}

func (c *coordinator) admit(p *process) {
	p.heardAt = c.w.now
	if p.served == c {
		return
	}
	c.w.sessions++
	*p = process{
		liveness: p.liveness, member: p.member, heardAt: p.heardAt, session: c.w.sessions, served: c,
		orders: &stream{from: &c.liveness, to: &p.liveness}, reports: &stream{from: &p.liveness, to: &c.liveness},
	}
}

func (c *coordinator) receive(from *process, session uint64, message []byte) {
	if from.session != session {
		return
	}
	report, err := proto.DecodeReport(message)
	c.w.check(err)
	c.machine.Report(c.w.now, from.member, &report)
	c.advance()
}

func (c *coordinator) advance() {
	w := c.w
	c.wakeAt(c.machine.Advance(w.now), c.advance)
	switch outcome, done := c.machine.Outcome(); {
	case !done:
	case outcome.Status == result.Failed:
		w.check(fmt.Errorf("the run failed: %w", outcome.Cause))
	case outcome.Status == result.Interrupted:
		w.restartCoordinator()
	default:
		w.outcome = &outcome
	}
}

// restartCoordinator has another resume the run, maybe on another number of hosts.
func (w *world) restartCoordinator() {
	w.coordinator.dead = true
	w.coordinator = nil
	w.after(w.upTo(time.Second), func() { w.startCoordinator(1 + w.random.IntN(maxHosts)) })
}

func (c *coordinator) saveFaults(faults []section.Choice[fault.Fault]) error {
	c.w.disk.faults = faults
	return nil
}

func (c *coordinator) Send(to membership.State, order proto.Order) {
	p := c.w.process(to.Member)
	if p == nil || p.session != to.Session {
		return
	}
	if c.w.sabotage != nil {
		c.w.sabotage(&order)
	}
	message := proto.EncodeOrder(order)
	p.orders.send(func() { p.obey(message) })
}

func (c *coordinator) Settle(round int) {
	took := c.w.upTo(c.w.maxDelay)
	if c.w.chance(c.w.lossRate / 4) {
		took = c.w.upTo(time.Second) // a solver at work
	}
	batch, err := c.plan.Schedule.Next(context.Background(), round)
	c.w.check(err)
	c.w.after(took, func() {
		c.do(func() {
			c.machine.Settled(batch)
			c.advance()
		})
	})
}

func (c *coordinator) SetAway(hosts []proto.Member) {
	placement := proto.Placement{Agents: len(c.plan.Agents), Hosts: c.machine.Hosts}
	_ = c.plan.Schedule.SetAway(placement, hosts, c.saveFaults) // which is refused in the last rounds
}

func (*coordinator) AddEvent(schedule.Event) (bool, error) { return false, nil }

func (*coordinator) Record([]float64) error { return nil }

func (c *coordinator) AppendJournal(segment proto.Segment) error {
	file := bytes.NewBuffer(c.w.disk.journal)
	err := proto.WriteRecord(file, proto.EncodeSegment(segment))
	c.w.disk.journal = file.Bytes()
	return err
}

func (c *coordinator) BeginCheckpoint(round int) error {
	c.round = round
	c.states = map[int][]byte{}
	return nil
}

func (c *coordinator) PutState(agent int, state []byte) error {
	c.states[agent] = state
	return nil
}

func (c *coordinator) CommitCheckpoint(recoveries int, points curve.Curve) (time.Duration, error) {
	c.w.disk.checkpoint = result.Checkpoint{Round: c.round, Recoveries: recoveries, Curve: points}
	c.w.disk.states = c.states
	return 0, nil
}

func (c *coordinator) States(first, end int) (states [][]byte, err error) {
	for agent := first; agent < end; agent++ {
		states = append(states, c.w.disk.states[agent])
	}
	return states, nil
}
