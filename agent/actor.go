package agent

import (
	"fmt"
	"runtime/debug"
	"slices"
	"sync/atomic"

	"go.uber.org/zap"

	"github.com/psimesh/psimesh/agent/node"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
)

// actor is one agent's goroutine. The host hands it a turn, and touches nothing
// of it but its progress until the turn is done.
type actor struct {
	index   int
	name    string
	subject string
	machine *node.Node
	wake    chan struct{}
	turn    turn                        // the one to take on waking
	heard   []int                       // its neighbours' places among the host's sources
	watches []proto.Watch               // the scenario's own observer has the ID 0
	traced  atomic.Pointer[proto.Trace] // the latest order

	progress // the host's
	output   // the actor's during a turn, and the host's between turns
}

// turn is what an actor does on one waking, in this order.
type turn struct {
	round   int
	combine bool   // round
	agenda  []item // what is due after round
	send    bool   // round+1
}

// item is something to do after a round. One of its pointers is set.
type item struct {
	after  int
	mark   *proto.Mark
	change *plan.Change
	watch  *proto.Watch
}

type output struct {
	frame   []byte
	samples []float64
	taps    [][]float64 // a batch for each of the watches
	saves   []proto.Save
	err     error
}

func (a *actor) run(h *host) {
	for range a.wake {
		a.err = a.take(h, &a.turn)
		h.finished.add(a)
	}
}

func (a *actor) take(h *host, t *turn) (err error) {
	defer func() {
		// A user's cost or strategy runs here; name the agent that it failed for.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	if t.combine {
		if err := a.combine(h.Log, t.round, node.Payloads{Table: h.inTime[t.round&1], Places: a.heard}); err != nil {
			return err
		}
	}
	if len(t.agenda) > 0 {
		a.attend(t.agenda, t.round)
	}
	if t.send {
		a.frame, err = a.machine.Send(plan.Exchange{Round: t.round + 1})
	}
	return err
}

// attend is apart from take, whose frame stays on every actor's stack. Up to
// 4 KiB of stack costs half of what a little more does.
func (a *actor) attend(agenda []item, done int) {
	for _, item := range agenda {
		switch {
		case item.mark != nil:
			a.saves = append(a.saves, a.save(*item.mark, item.mark.Stop))
		case item.change != nil:
			a.machine.Amend(*item.change)
		default:
			a.watch(*item.watch, done)
		}
	}
}

func (a *actor) combine(log *zap.Logger, round int, payloads node.Payloads) error {
	if err := a.machine.Combine(plan.Exchange{Round: round}, payloads); err != nil {
		return err
	}
	if plan.EndsWindow(round) {
		a.samples = a.machine.AppendSample(a.samples, round)
	}
	a.tap(round)
	if trace := a.traced.Load(); trace != nil && trace.On {
		a.trace(log, round)
	}
	return nil
}

// save answers a mark, between two rounds. At a stop it ends the curve's last window.
func (a *actor) save(mark proto.Mark, withFinal bool) proto.Save {
	save := proto.Save{Agent: a.index, Mark: mark}
	if mark.Save {
		save.State = a.machine.Save()
	}
	if mark.Stop && !plan.EndsWindow(mark.Round) {
		a.samples = a.machine.AppendSample(a.samples, mark.Round)
	}
	if withFinal {
		save.Final = &proto.Final{Hash: a.machine.Hash(), Estimate: slices.Clone(a.machine.Estimate().V), Tally: a.machine.Tally()}
	}
	return save
}
