package coordinator

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/psimesh/psimesh/coordinator/curve"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
)

const (
	tickPeriod = 100 * time.Millisecond
	// stopPatience is how long an interrupted run waits for the next report.
	stopPatience = 5 * time.Second
)

// epoch is a stretch of a run with one set of members.
type epoch struct {
	*Run
	id      uint32
	members []MemberState
	reached map[proto.Member]int // by each member that is ready
	curve   *curve.Builder
	round   int
	pacer

	stopping bool
	saving   map[proto.Mark]*gathering
	watches  []proto.Watch // to go with the next Advance
	finished bool
}

// gathering is the answers to one Mark.
type gathering struct {
	checkpoint result.Checkpoint
	finals     []proto.Final
	finding    []byte
	missing    int
}

func (r *Run) runEpoch(ctx context.Context, members []MemberState) error {
	from := r.checkpoint
	e := &epoch{
		Run: r, id: rand.Uint32() | 1, members: members, reached: map[proto.Member]int{}, round: from.Round,
		curve: curve.NewBuilder(len(r.Agents), r.Program.Trials, from.Curve), saving: map[proto.Mark]*gathering{},
		pacer: pacer{horizon: from.Round},
	}
	defer e.enter()()
	for _, m := range members {
		m.conn.Post(proto.Encode(proto.Order{Start: e.start(m.Member)}))
	}
	for agent := range r.traced {
		e.trace(agent, true)
	}
	return e.run(ctx)
}

// enter makes e the run's epoch, until leave is called.
func (e *epoch) enter() (leave func()) {
	r, from := e.Run, e.round
	r.epoch, r.outcome.Curve = e, e.curve.Curve()
	r.cluster.epoch.Store(e.id)
	return func() {
		r.cluster.epoch.Store(0)
		r.publish()
		r.outcome.RoundsTimed += e.round - from
		r.outcome.Elapsed += e.elapsed()
		r.epoch = nil
	}
}

// start tells a member its own part of the plan and of the checkpoint.
func (e *epoch) start(m proto.Member) *proto.Start {
	from := e.checkpoint
	start := &proto.Start{Epoch: e.id, Round: from.Round, Placement: e.placement}
	if m == proto.Observer {
		start.Observer, start.ObserverState = e.Observer, from.Observer
		return start
	}
	first, end := e.placement.Range(m)
	start.Program, start.Agents, start.Names = e.Program, e.Agents[first:end], e.Names[first:end]
	if from.States != nil {
		start.States = from.States[first:end]
	}
	for agent := first; agent < end; agent++ {
		if change, ok := e.standing[agent]; ok {
			start.Standing = append(start.Standing, change)
		}
	}
	if e.Observer != nil {
		start.TapFrom, start.TapState = e.Observer.FromRound, e.Observer.Taps == plan.TapsState
	}
	return start
}

func (e *epoch) run(ctx context.Context) (err error) {
	tick, due, giveUp := time.NewTicker(tickPeriod), time.NewTimer(math.MaxInt64), time.NewTimer(math.MaxInt64)
	defer tick.Stop()
	interrupt := ctx.Done()
	for err == nil && !e.finished {
		select {
		case report := <-e.cluster.reports:
			if err = e.take(report); interrupt == nil {
				giveUp.Reset(stopPatience)
			}
		case <-e.cluster.changed:
			err = e.checkMembers()
		case command := <-e.commands:
			command()
		case <-tick.C:
			e.publish()
			err = e.checkMembers()
		case <-due.C:
		case <-interrupt:
			interrupt = nil
			giveUp.Reset(stopPatience)
		case <-giveUp.C:
			err = errCannotStop
		}
		if err == nil && len(e.reached) == len(e.members) && !e.stopping {
			err = e.steer(ctx, due)
		}
		if err == nil {
			err = e.failure
		}
	}
	return err
}

// checkMembers rolls back if any member is not the process that began the epoch.
func (e *epoch) checkMembers() error {
	now := e.Run.members()
	for i, m := range now {
		if m.conn == e.members[i].conn && m.Joined {
			continue
		}
		if len(e.reached) == len(e.members) {
			e.outcome.Recoveries++
			e.note("recovery", "%s is gone; all return to round %d", e.describe(m.Member), e.checkpoint.Round)
		}
		return errRollBack
	}
	return e.checkSilence(now)
}

// takeCommon takes those parts of a report that do not depend on the clock.
func (e *epoch) takeCommon(r report) error {
	if r.Epoch != e.id {
		return nil
	}
	if r.Failure != "" {
		return fmt.Errorf("%v: %s", r.from, r.Failure)
	}
	e.outcome.Resent += r.Traffic.Resent
	e.outcome.Overflowed += r.Traffic.Overflowed
	if len(r.Recorded) > 0 {
		if err := e.Record(r.Recorded); err != nil {
			return fmt.Errorf("recording the taps: %w", err)
		}
	}
	if r.Finding != nil {
		e.outcome.Finding = r.Finding
	}
	return nil
}

func (e *epoch) take(r report) error {
	if err := e.takeCommon(r); err != nil || r.Epoch != e.id {
		return err
	}
	e.reached[r.from] = r.Round
	e.curve.Add(kernel.Floats(r.Samples))
	if err := e.follow(); err != nil {
		return err
	}
	for _, save := range r.Saves {
		if err := e.keep(save); err != nil {
			return err
		}
	}
	return nil
}

// follow moves on to the round of the slowest host.
func (e *epoch) follow() error {
	if len(e.reached) < len(e.members) {
		return nil
	}
	slowest := e.horizon
	for m, round := range e.reached {
		if m != proto.Observer {
			slowest = min(slowest, round)
		}
	}
	e.round = slowest
	e.curve.Through(slowest)
	err := e.watchCurve(e.curve.Curve())
	if err == nil {
		e.announce(slowest)
	}
	return err
}

// keep files one answer to a Mark. A checkpoint counts once it is whole on disk.
func (e *epoch) keep(save proto.Save) error {
	g := e.saving[save.Mark]
	if save.Agent == int(proto.Observer) {
		if g.checkpoint.Observer = save.State; save.Final != nil {
			g.finding = save.Final.Finding
		}
	} else if g.checkpoint.States[save.Agent] = save.State; save.Final != nil {
		g.finals[save.Agent] = *save.Final
	}
	if g.missing--; g.missing > 0 {
		return nil
	}
	delete(e.saving, save.Mark)
	if save.Mark.Stop {
		e.curve.Finish(save.Mark.Round)
		if err := e.watchCurve(e.curve.Curve()); err != nil {
			return err
		}
		e.outcome.Finals, e.outcome.Finding, e.finished = g.finals, g.finding, true
	}
	if !save.Mark.Save {
		return nil
	}
	g.checkpoint.Curve, g.checkpoint.Recoveries = e.outcome.Curve.Through(save.Mark.Round), e.outcome.Recoveries
	writing := time.Now()
	if err := e.Store.SaveCheckpoint(&g.checkpoint); err != nil {
		return err
	}
	e.commit(&g.checkpoint)
	e.checkpointed(e.CheckpointPeriod, time.Since(writing))
	return nil
}
