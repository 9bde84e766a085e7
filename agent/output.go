package agent

import (
	"context"
	"slices"
	"sync"

	"github.com/psimesh/psimesh/agent/internal/host"
	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/internal/membership"
	"github.com/psimesh/psimesh/internal/stream"
	"github.com/psimesh/psimesh/internal/transport"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
)

// largestMessage keeps one frame from filling a connection's buffers at once.
const largestMessage = 1 << 20

// output carries out a host's effects, for one epoch.
type output struct {
	Config
	*membership.Epoch
	ctx context.Context

	first    int             // the index of the host's first agent
	subjects []string        // of each agent
	wakers   []chan struct{} // likewise
	finished finishedActors

	lender     transport.Lender // or nil
	observer   *stream.Conn     // nil on the wall clock, where taps are sent once and not awaited
	overflowed int64            // the bus's count at the last report
}

func newOutput(ctx context.Context, config Config, epoch *membership.Epoch) (o *output, err error) {
	o = &output{
		Config: config, Epoch: epoch, ctx: ctx, first: epoch.Agents[0].Index,
		finished: finishedActors{signal: make(chan struct{}, 1)}, overflowed: config.Bus.Overflowed(),
	}
	for _, agent := range epoch.Agents {
		o.subjects = append(o.subjects, config.Subjects.Psi(agent.Index))
	}
	if epoch.Clock != nil {
		return o, nil
	}
	// In lockstep a frame outlasts its use by every neighbour, so it can be lent.
	o.lender, _ = config.Bus.(transport.Lender)
	if slices.ContainsFunc(epoch.Agents, func(a plan.Agent) bool { return a.Tapped }) {
		o.observer, err = stream.Open(ctx, config.Bus, config.Subjects.Tap(config.Slot), config.Subjects.TapReceipt(config.Slot), uint64(epoch.Epoch))
	}
	return o, err
}

// startActors gives each a goroutine, until stop is called.
func (o *output) startActors(actors []*host.Actor, running *sync.WaitGroup) (stop func()) {
	for _, a := range actors {
		wake := make(chan struct{}, 1)
		o.wakers = append(o.wakers, wake)
		running.Go(func() {
			for range wake {
				a.TakeTurn()
				o.finished.add(a)
			}
		})
	}
	return func() {
		for _, wake := range o.wakers {
			close(wake)
		}
	}
}

func (o *output) Wake(actors []*host.Actor) {
	o.finished.expect(len(actors))
	for _, a := range actors {
		o.wakers[a.Index-o.first] <- struct{}{}
	}
}

func (o *output) Publish(header *proto.Header, frame []byte) error {
	// A frame that is lent takes no room on a connection, so it need not be cut up and copied.
	if o.lender == nil && len(frame) > min(o.Bus.MaxPayload(), largestMessage) {
		return o.publishParts(header, frame)
	}
	header.Size = len(frame) - proto.HeaderSize
	header.Put(frame)
	subject := o.subjects[header.Agent-o.first]
	if o.lender != nil {
		o.lender.Lend(subject, frame)
		return nil
	}
	return o.Bus.Publish(subject, frame)
}

func (o *output) Republish(header *proto.Header, frame []byte) error {
	if frame == nil {
		return o.Bus.Publish(o.subjects[header.Agent-o.first], header.Notice())
	}
	o.Count().FramesResent.Add(1)
	return o.publishParts(header, frame)
}

// publishParts begins at the part that holds the header's Offset.
func (o *output) publishParts(header *proto.Header, frame []byte) error {
	for part := range header.Split(frame[proto.HeaderSize:], min(o.Bus.MaxPayload(), largestMessage)) {
		if err := o.Bus.Publish(o.subjects[header.Agent-o.first], part); err != nil {
			return err
		}
	}
	return nil
}

func (o *output) Ask(host proto.Member, wants proto.Wants) error {
	for _, want := range wants.Frames {
		if want.Lost {
			o.Count().FramesLost.Add(1)
		}
	}
	return o.Bus.Publish(o.Subjects.Want(host), proto.EncodeWants(wants))
}

func (o *output) SendTaps(watch uint64, batch []float64) error {
	data := kernel.Bytes(batch)
	switch {
	case watch == proto.ObserversWatch && o.observer != nil:
		o.Count().HeldByObserver.Store(true)
		defer o.Count().HeldByObserver.Store(false)
		return o.observer.Send(o.ctx, data)
	case watch == proto.ObserversWatch:
		return o.Bus.Publish(o.Subjects.Tap(o.Slot), data)
	case len(data) <= o.Bus.MaxPayload(): // an outside observer must not fail the run
		return o.Bus.Publish(o.Subjects.Watch(watch), data)
	}
	return nil
}

func (o *output) Report(report proto.Report) error {
	overflowed := o.Bus.Overflowed()
	report.Overflowed = overflowed - o.overflowed
	o.overflowed = overflowed
	return o.Epoch.Report(o.ctx, report)
}
