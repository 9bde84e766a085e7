package agent

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/psimesh/psimesh/agent/internal/groups"
	"github.com/psimesh/psimesh/agent/internal/host"
	"github.com/psimesh/psimesh/internal/random"
	"github.com/psimesh/psimesh/proto"
)

// serveGroups gives each group of trials a machine and a loop.
func serveGroups(ctx context.Context, config host.Config, out *output) error {
	whole := config.Start
	split := random.Split(whole.Program.Trials, whole.Program.Groups)
	starts, err := groups.Split(whole, split)
	if err != nil {
		return err
	}
	merger := groups.NewMerger(whole, split, out)
	outputs := make([]*output, len(split))
	for g := range outputs {
		outputs[g] = out.forGroup(g)
		if g == 0 || g >= config.Cores || out.Dial == nil {
			outputs[g].Bus = outputs[g%config.Cores].Bus
			continue
		}
		if outputs[g].Bus, err = out.Dial(); err != nil {
			return err
		}
		defer outputs[g].Bus.Close()
	}
	whole.Agents, whole.States = nil, nil // so that they are freed once the machines are built

	loops, ctx := errgroup.WithContext(ctx)
	orders := make([]chan proto.Order, len(split))
	for g := range split {
		machine := config
		machine.Start, machine.Group = starts[g], &split[g]
		machine.Cores = max(config.Cores/len(split), 1)
		orders[g] = make(chan proto.Order, 4)
		loops.Go(func() error {
			return serveMachine(ctx, machine, outputs[g], groupEffects{outputs[g], merger.Of(g)}, orders[g])
		})
	}
	loops.Go(func() error { return passOrders(ctx, out.Orders(), orders) })
	return loops.Wait()
}

func passOrders(ctx context.Context, from <-chan proto.Order, to []chan proto.Order) error {
	for {
		var order proto.Order
		select {
		case order = <-from:
		case <-ctx.Done():
			return ctx.Err()
		}
		for g, orders := range to {
			if order.Trace != nil && g > 0 {
				break // a trace shows the first trial
			}
			select {
			case orders <- order:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
}

// forGroup returns an output for a group's frames alone.
func (o *output) forGroup(group int) *output {
	theirs := &output{Config: o.Config, Epoch: o.Epoch, first: o.first, lender: o.lender, finished: finishedActors{signal: make(chan struct{}, 1)}}
	theirs.Subjects = o.Subjects.OfGroup(group)
	for i := range o.subjects {
		theirs.subjects = append(theirs.subjects, theirs.Subjects.Psi(o.first+i))
	}
	return theirs
}

// groupEffects sends a group's frames itself, and all else through the merger.
type groupEffects struct {
	*output
	merger groups.Sink
}

func (e groupEffects) Report(r proto.Report) error   { return e.merger.Report(r) }
func (e groupEffects) SetWaiting(waits []proto.Wait) { e.merger.SetWaiting(waits) }

func (e groupEffects) SendTaps(watch uint64, batch []float64) error {
	return e.merger.SendTaps(watch, batch)
}
