package deploy

import (
	"context"
	"time"

	"github.com/psimesh/psimesh/internal/transport"
	"github.com/psimesh/psimesh/proto"
)

// AwaitEnding returns once the coordinator of a run is done, or ctx ends.
func (b *Broker) AwaitEnding(ctx context.Context, run string) error {
	subjects, err := proto.NewSubjects(run)
	if err != nil {
		return err
	}
	bus, err := b.Dial(Coordinator, b.config.Log)
	if err != nil {
		return err
	}
	defer bus.Close()
	ended := make(chan *transport.Message, 64)
	if _, err := bus.Subscribe(ended, subjects.Ended()); err != nil {
		return err
	}
	select {
	case <-ended:
	case <-ctx.Done():
		return nil
	}
	b.config.Log.Info("the run has ended")
	// The coordinator gets a moment to hang up. Other nodes get longer to hear
	// the news, since a route may not be up yet.
	repeats := 1
	if b.config.Cluster != "" {
		repeats = 10
	}
	for ; repeats > 0 && ctx.Err() == nil && err == nil; repeats-- {
		err = bus.Publish(subjects.Ended(), nil)
		time.Sleep(proto.HeartbeatPeriod)
	}
	return err
}
