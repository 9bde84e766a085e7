package control

import (
	"time"

	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/curve"
	"github.com/psimesh/psimesh/internal/membership"
	"github.com/psimesh/psimesh/proto"
)

// lockstep is a stretch of a run with one set of processes, from a checkpoint on.
type lockstep struct {
	*Machine
	processes    []membership.State   // as they were at the start
	reached      map[proto.Member]int // by each member that is ready
	pacedThrough int                  // rounds up to this one were paced in an earlier epoch
	pending      *pendingSnapshot
}

// pendingSnapshot is the answers to the latest request. Those to an earlier one are of no more use.
type pendingSnapshot struct {
	request proto.SnapshotRequest
	finals  []proto.Final
	missing int
}

func newLockstep(m *Machine) *lockstep {
	m.curve = curve.ForRun(m.Plan, m.From.Curve)
	m.outcome.Curve = m.curve.Curve()
	return &lockstep{Machine: m, processes: m.members, reached: map[proto.Member]int{}, pacedThrough: m.settled}
}

func (l *lockstep) startMembers() (err error) {
	for _, s := range l.processes {
		start := l.startFor(s.Member)
		start.Round = l.From.Round
		first, end := int(proto.Observer), int(proto.Observer)+1
		if s.Member != proto.Observer {
			first, end = l.placement.Range(s.Member)
			start.Changes = l.inForceOn(s.Member)
		}
		if l.From.Round > 0 {
			start.States, err = l.effects.States(first, end)
		}
		if err != nil {
			return err
		}
		l.sendStart(s, start)
	}
	return nil
}

func (l *lockstep) allReady() bool { return len(l.reached) == len(l.processes) }

func (l *lockstep) reachedBy(member proto.Member) int {
	if round, ready := l.reached[member]; ready {
		return round
	}
	return -1
}

func (l *lockstep) handleReport(from proto.Member, r *proto.Report) error {
	l.heardAt = l.now
	l.reached[from] = r.Round
	l.curve.Add(r.Samples)
	if err := l.followSlowest(); err != nil {
		return err
	}
	for _, snapshot := range r.Snapshots {
		if err := l.storeSnapshot(snapshot); err != nil {
			return err
		}
	}
	return nil
}

// followSlowest moves on to the round of the slowest host.
func (l *lockstep) followSlowest() error {
	if !l.allReady() {
		return nil
	}
	l.round = l.horizon
	for member, round := range l.reached {
		if member != proto.Observer {
			l.round = min(l.round, round)
		}
	}
	l.curve.Through(l.round)
	if err := l.checkDivergence(); err != nil {
		return err
	}
	l.emitReached(l.round)
	return nil
}

// checkDivergence has a diverged run taken back, and stopped at that very round, so that its results repeat too.
func (l *lockstep) checkDivergence() error {
	round := l.followCurve()
	if round == 0 {
		return nil
	}
	l.last = round
	return errRollBack
}

// storeSnapshot files one answer to a request.
func (l *lockstep) storeSnapshot(snapshot proto.Snapshot) error {
	p := l.pending
	if p == nil || p.request != snapshot.Request {
		return nil
	}
	if snapshot.Final != nil {
		p.finals[snapshot.Agent] = *snapshot.Final
	}
	if p.request.Save {
		if err := l.effects.PutState(snapshot.Agent, snapshot.State); err != nil {
			return err
		}
	}
	p.missing--
	if p.missing > 0 {
		return nil
	}
	l.pending = nil
	if p.request.Stop {
		l.curve.Finish(p.request.Round)
		if err := l.checkDivergence(); err != nil {
			return err
		}
		l.outcome.Finals = p.finals
	}
	if p.request.Save {
		if err := l.commit(p.request.Round); err != nil {
			return err
		}
	}
	if p.request.Stop {
		return errDone
	}
	return nil
}

// commit makes a checkpoint the one to return to.
func (l *lockstep) commit(round int) error {
	checkpoint := result.Checkpoint{Round: round, Recoveries: l.outcome.Recoveries, Curve: l.outcome.Curve.Through(round)}
	took, err := l.effects.CommitCheckpoint(checkpoint.Recoveries, checkpoint.Curve)
	if err != nil {
		return err
	}
	l.From = checkpoint
	l.compact(round)
	l.checkpointed(l.now, l.CheckpointPeriod, took)
	return nil
}

func (l *lockstep) advance() (due time.Time, err error) {
	if err := l.checkMembers(); err != nil {
		return due, err
	}
	if l.interrupted && l.now.Sub(l.heardAt) > stopTimeout && !l.awaitsOnlyTheEstimate() {
		return due, l.giveUp()
	}
	if !l.allReady() || l.stopping {
		return due, nil
	}
	if l.began.IsZero() {
		l.began = l.now
		l.resetClock(l.now, l.round)
		l.checkpointed(l.now, l.CheckpointPeriod, 0)
	}
	l.measure(l.now, l.round)
	if l.interrupted {
		return due, l.stopAtHorizon()
	}
	switch {
	case l.paused:
		l.resetClock(l.now, l.round)
	case l.goal < l.pacedThrough:
		l.moveGoal(l.now, l.round, 0)
		l.goal = min(l.goal, l.pacedThrough)
	default:
		due = l.moveGoal(l.now, l.round, l.Pace)
	}
	return due, l.moveHorizon()
}

// checkMembers rolls back if any member is not the process that began the epoch.
func (l *lockstep) checkMembers() error {
	if !l.membersChanged {
		return nil
	}
	l.membersChanged = false
	for i, s := range l.members {
		if s.Joined && s.Session == l.processes[i].Session {
			continue
		}
		if l.allReady() {
			l.outcome.Recoveries++
			l.emitf("recovery", "%s is gone; all return to round %d", l.describe(s.Member), l.From.Round)
		}
		return errRollBack
	}
	return l.checkSilence()
}

// awaitsOnlyTheEstimate reports whether all have stopped but an observer that is alive. Its last fit can take long.
func (l *lockstep) awaitsOnlyTheEstimate() bool {
	observer := l.members[0]
	return l.stopping && l.round == l.horizon && l.pending.missing == 1 && observer.Member == proto.Observer && observer.Silence <= silenceThreshold
}

func (l *lockstep) stopAtHorizon() error {
	if l.outcome.Status == result.Diverged {
		return l.giveUp()
	}
	l.outcome.Status = result.Interrupted
	return l.sendAdvance(l.horizon, &proto.SnapshotRequest{Round: l.horizon, Save: l.horizon > 0, Stop: true})
}

// moveHorizon takes it as near the goal as is settled, and asks for checkpoints and the stop.
func (l *lockstep) moveHorizon() error {
	if l.last > 0 {
		l.goal = min(l.goal, l.last)
	}
	if l.changes < l.maxChanges() {
		l.settle(l.goal)
	}
	horizon := min(l.goal, l.settled)
	if horizon == l.last && l.last > 0 {
		return l.sendAdvance(horizon, &proto.SnapshotRequest{Round: horizon, Stop: true})
	}
	manyChanges := l.changes >= l.maxChanges()/2
	checkpointDue := horizon > l.horizon && !l.now.Before(l.nextCheckpoint)
	if l.pending == nil && horizon > l.From.Round && (manyChanges || checkpointDue) {
		return l.sendAdvance(horizon, &proto.SnapshotRequest{Round: horizon, Save: true})
	}
	if horizon == l.horizon {
		return nil
	}
	return l.sendAdvance(horizon, nil)
}

// sendAdvance lets everyone run through horizon, with the amendments on the way.
func (l *lockstep) sendAdvance(horizon int, request *proto.SnapshotRequest) error {
	if request != nil {
		if err := l.awaitSnapshots(*request); err != nil {
			return err
		}
	}
	byHost := l.route(horizon)
	for _, s := range l.processes {
		advance := &proto.Advance{Horizon: horizon, Snapshot: request}
		if s.Member != proto.Observer {
			advance.Amendments = byHost[s.Member]
			advance.Watches = l.watches
		}
		l.effects.Send(s, proto.Order{Advance: advance})
	}
	l.horizon = horizon
	l.watches = nil
	return nil
}

func (l *lockstep) awaitSnapshots(request proto.SnapshotRequest) error {
	l.pending = &pendingSnapshot{request: request, missing: len(l.Plan.Agents)}
	if l.Plan.Observer != nil {
		l.pending.missing++
	}
	if request.Stop {
		l.stopping = true
		l.pending.finals = make([]proto.Final, len(l.Plan.Agents))
	}
	if !request.Save {
		return nil
	}
	return l.effects.BeginCheckpoint(request.Round)
}

func (*lockstep) end() error { return nil }
