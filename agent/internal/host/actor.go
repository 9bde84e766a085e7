package host

import (
	"fmt"
	"runtime/debug"
	"slices"
	"sync/atomic"

	"github.com/psimesh/psimesh/agent/node"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
)

// Actor is one agent on a host.
type Actor struct {
	Index int

	// This much is fixed, or safe to share.
	host   *Machine
	places []int                       // of its neighbours, among the host's sources
	traced atomic.Pointer[proto.Trace] // the latest order

	// This much is the Machine's, also during a turn.
	sent      int  // the latest exchange that it was told to send
	combined  bool // it was also told to combine that one
	finished  int  // the latest that it is known to have combined
	inTurn    bool
	stopped   bool
	awaits    int32     // how much is missing when an exchange begins
	pending   []action  // in the order of their rounds
	published [2][]byte // its latest frames by parity, for resending

	// This much is the turn's.
	node     *node.Node
	turn     turn
	watches  []proto.Watch
	frame    []byte
	out      *turnOutput
	taps     [][]float64 // a batch for each of the watches
	err      error
	failedIn int // a round
}

// turn is what an actor does on one waking, in this order. An exchange of round 0 is none.
type turn struct {
	combine plan.Exchange
	inputs  [][]byte // its payloads, by place
	actions []action
	send    plan.Exchange
}

// turnOutput is what turns have for the next report. Actors that never run at once may share one.
type turnOutput struct {
	samples   []float64
	snapshots []proto.Snapshot
}

// action is something to do after a round. One of its pointers is set.
type action struct {
	after    int
	snapshot *proto.SnapshotRequest
	change   *plan.Change
	watch    *proto.Watch
}

func (a *Actor) name() string { return a.host.Start.Names[a.Index-a.host.first] }

// FrameBytes returns the size of the frame that the turn just taken has made.
func (a *Actor) FrameBytes() int { return len(a.frame) }

// takeActions returns those that are due once a round is done.
func (a *Actor) takeActions(done int) []action {
	due := 0
	for ; due < len(a.pending) && a.pending[due].after <= done; due++ {
		if request := a.pending[due].snapshot; request != nil && request.Stop {
			a.stopped = true
		}
	}
	actions := a.pending[:due]
	a.pending = a.pending[due:]
	return actions
}

// TakeTurn runs the agent's own code. Different actors' turns may run at once.
func (a *Actor) TakeTurn() { a.frame = a.take(&a.turn) }

// take returns the frame, if the turn makes one.
func (a *Actor) take(t *turn) (frame []byte) {
	defer func() {
		// A user's cost or strategy runs here; name the agent that it failed for.
		if cause := recover(); cause != nil {
			a.err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	if t.combine.Round > 0 {
		a.failedIn = t.combine.Round
		a.err = a.combine(t.combine, t.inputs)
	}
	if a.err == nil && len(t.actions) > 0 {
		a.act(t.actions)
	}
	if a.err == nil && t.send.Round > 0 {
		a.failedIn = t.send.Round
		frame, a.err = a.node.Send(t.send)
	}
	return frame
}

func (a *Actor) failure() error {
	return fmt.Errorf("agent %q, round %d: %w", a.name(), a.failedIn, a.err)
}

func (a *Actor) combine(at plan.Exchange, inputs [][]byte) error {
	if err := a.node.Combine(at, inputs, a.places); err != nil {
		return err
	}
	if trace := a.traced.Load(); trace != nil && trace.On {
		a.trace(trace, at.Round)
	}
	if at.Step < a.host.program.Exchanges-1 {
		return nil
	}
	if plan.EndsWindow(at.Round) {
		a.out.samples = a.node.AppendSample(a.out.samples, at.Round)
	}
	a.tap(at.Round)
	var err error
	if a.host.program.Scoring.Due(at.Round) {
		a.out.samples, err = a.node.AppendScore(a.out.samples, at.Round)
	}
	return err
}

// act is kept out of take so that each goroutine's stack stays under 4 KiB.
func (a *Actor) act(actions []action) {
	for _, action := range actions {
		switch {
		case action.snapshot != nil:
			a.takeSnapshot(*action.snapshot, action.snapshot.Stop)
		case action.change != nil:
			a.node.Amend(*action.change)
		default:
			a.watch(*action.watch, action.after)
		}
	}
	clear(actions) // so that what they point to can be freed
}

// takeSnapshot answers a request, between two rounds. At a stop it ends the curve's last window.
func (a *Actor) takeSnapshot(request proto.SnapshotRequest, withFinal bool) {
	snapshot := proto.Snapshot{Agent: a.Index, Request: request}
	if request.Save {
		snapshot.State = a.node.Save()
	}
	if request.Stop && !plan.EndsWindow(request.Round) {
		a.out.samples = a.node.AppendSample(a.out.samples, request.Round)
	}
	if scoring := a.host.program.Scoring; request.Stop && request.Round > 0 && scoring.Every > 0 && !scoring.Due(request.Round) {
		a.out.samples, a.err = a.node.AppendScore(a.out.samples, request.Round)
	}
	if withFinal {
		snapshot.Final = &proto.Final{Hash: a.node.Hash(), Estimate: slices.Clone(a.node.Estimate().V), Unshifted: a.node.Unshifted(), Tally: a.node.Tally()}
	}
	a.out.snapshots = append(a.out.snapshots, snapshot)
}
