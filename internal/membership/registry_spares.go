package membership

import (
	"go.uber.org/zap"

	"github.com/psimesh/psimesh/proto"
)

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
