package membership_test

import (
	"context"
	"encoding/json"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	"github.com/psimesh/psimesh/deploy"
	"github.com/psimesh/psimesh/internal/membership"
	"github.com/psimesh/psimesh/internal/stream"
	"github.com/psimesh/psimesh/internal/testkit"
	"github.com/psimesh/psimesh/internal/transport"
	"github.com/psimesh/psimesh/proto"
)

func TestSlowWorkNeverSilencesTheHeartbeat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const work = time.Hour
		ctx, bus, subjects := t.Context(), (&deploy.MemoryBroker{}).Connect(), testkit.Must(proto.NewSubjects("test"))
		hellos, began, left := make(chan *transport.Message, 8), make(chan uint32, 2), make(chan struct{})
		defer testkit.Must(bus.Subscribe(hellos, subjects.Hello(0)))()
		serving, stop := context.WithCancel(ctx)
		defer func() { stop(); <-left }()
		go func() {
			defer close(left)
			_, _ = membership.Serve(serving, membership.Config{Bus: bus, Subjects: subjects, Log: zap.NewNop()}, 0, func(_ context.Context, e *membership.Epoch) error {
				began <- e.Epoch
				time.Sleep(work) // as deaf to a rollback as a user's gradient is
				return nil
			})
		}()

		var hello proto.Hello
		if err := json.Unmarshal((<-hellos).Data, &hello); err != nil {
			t.Fatal(err)
		}
		orders := testkit.Must(stream.Open(ctx, bus, subjects.Orders(0), subjects.Reports(0), 1))
		if err := bus.Publish(subjects.Welcome(0), testkit.Must(json.Marshal(proto.Welcome{Instance: hello.Instance, Session: 1}))); err != nil {
			t.Fatal(err)
		}
		orders.Post(proto.EncodeOrder(proto.Order{Start: &proto.Start{Epoch: 1}}))
		orders.Post(proto.EncodeOrder(proto.Order{Start: &proto.Start{Epoch: 2}}))
		for epoch := uint32(0); epoch != 2; {
			select {
			case epoch = <-began:
			case <-hellos:
			case <-time.After(2 * proto.HeartbeatPeriod):
				t.Fatal("the member fell silent")
			}
		}
	})
}
