package membership

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"go.uber.org/zap"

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

const (
	// A spare is always at hand, so it lets a holder be silent for longer than a restarted process does.
	takeoverBySpare = 2 * proto.TakeoverBeats
	// offerBeats is how long a slot is kept for the spare that it was offered to.
	offerBeats = 2 * proto.TakeoverBeats
	// reclaimBeats lets the hosts of an earlier coordinator return to their own slots first.
	reclaimBeats = 2
	maxSpares    = 4096
)

// spare is a process that waits for a slot.
type spare struct {
	hello   proto.Hello
	heardAt int // in the registry's beats
}

// greetSpare answers a host that has no slot.
func (r *Registry) greetSpare(hello proto.Hello) *proto.Welcome {
	if hello.Leaving {
		if _, known := r.spares[hello.Instance]; known && r.ending != nil {
			r.countAsTold()
		}
		delete(r.spares, hello.Instance)
		r.signalChange()
		return nil
	}
	if _, known := r.spares[hello.Instance]; known || len(r.spares) < maxSpares {
		r.spares[hello.Instance] = spare{hello, r.beats}
	}
	if r.ending != nil || r.beats < reclaimBeats {
		return &proto.Welcome{Ending: r.ending}
	}
	member, found := r.slotFor(hello.Instance)
	if !found {
		return &proto.Welcome{}
	}
	s := r.slot(member)
	if s.offeredTo != hello.Instance {
		r.Log.Debug("offering a slot", zap.Stringer("member", member), zap.String("process", hello.Process))
	}
	s.offeredTo = hello.Instance
	s.offerEnds = r.beats + offerBeats
	return &proto.Welcome{Slot: &member}
}

// countAsTold lets a spare that has heard the ending stand for a host that never came, so that Close need not wait for that one.
func (r *Registry) countAsTold() {
	for member := range proto.Member(r.Hosts) {
		if s := r.slot(member); !s.everTaken {
			s.everTaken = true
			return
		}
	}
}

// slotFor prefers the slot that was offered before, then a vacant one, and last one whose holder is silent.
func (r *Registry) slotFor(instance uint64) (best proto.Member, found bool) {
	for member := range proto.Member(r.Hosts) {
		s := r.slot(member)
		// A holder on a slow link is often silent, and replacing it would undo its work each time.
		patience := takeoverBySpare + int(4*s.hello.RoundTrip/proto.HeartbeatPeriod)
		switch offered := r.beats < s.offerEnds; {
		case offered && s.offeredTo == instance:
			return member, true
		case offered, s.conn != nil && s.silence < patience:
		case !found, s.conn == nil && r.slot(best).conn != nil:
			best, found = member, true
		}
	}
	return best, found
}
