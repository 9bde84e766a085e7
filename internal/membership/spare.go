package membership

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/psimesh/psimesh/internal/transport"
	"github.com/psimesh/psimesh/proto"
)

// AwaitSlot asks the coordinator for a host's slot, until it offers one or announces
// an ending. An offer is no promise: whoever then gets [ErrRefused] asks again.
func AwaitSlot(ctx context.Context, config Config) (proto.Member, *proto.Ending, error) {
	m := newMember(config, proto.Spare)
	offers := make(chan *transport.Message, 16)
	unsubscribe, err := m.Bus.Subscribe(offers, m.Subjects.Offer(m.hello.Instance))
	if err != nil {
		return 0, nil, err
	}
	defer unsubscribe()
	defer m.leave()
	heartbeat := time.NewTicker(proto.HeartbeatPeriod)
	defer heartbeat.Stop()
	answers := 0
	for err = m.sayHello(); err == nil; {
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case <-heartbeat.C:
			err = m.beat()
		case message := <-offers:
			var welcome proto.Welcome
			switch {
			case json.Unmarshal(message.Data, &welcome) != nil:
			case welcome.Refusal != "":
				err = fmt.Errorf("%w: %s", ErrRefused, welcome.Refusal)
			case welcome.Ending != nil:
				return 0, welcome.Ending, nil
			case welcome.Slot != nil:
				return *welcome.Slot, nil, nil
			default:
				m.silence = 0
				answers++
				if answers == 2*takeoverBySpare {
					m.Log.Info("every slot is taken; waiting as a spare")
				}
			}
		}
	}
	return 0, nil, err
}
