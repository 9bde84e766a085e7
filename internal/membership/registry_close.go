package membership

import (
	"slices"
	"time"

	"github.com/psimesh/psimesh/proto"
)

// Close tells the members how it ended, and gives them a moment to leave. With
// no ending they stay, and wait for another coordinator.
func (r *Registry) Close(ending *proto.Ending) {
	defer r.stop()
	if ending == nil {
		return
	}
	r.mu.Lock()
	r.ending = ending
	r.mu.Unlock()
	check := time.NewTicker(proto.HeartbeatPeriod)
	defer check.Stop()
	for began := time.Now(); r.canTell() && r.notifyShutdown(ending, time.Since(began)); {
		select {
		case <-r.changed:
		case <-check.C:
		}
	}
	if r.canTell() {
		_ = r.Bus.Publish(r.Subjects.Ended(), nil) // a courtesy to the broker
	}
}

// canTell is false if the members are another coordinator's, or the broker will not let this one speak.
func (r *Registry) canTell() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.rival == nil && (r.Bus.Link().Refusal == "" || slices.ContainsFunc(r.slots, func(s slot) bool { return s.joined() }))
}

// notifyShutdown repeats the ending, and reports whether anyone is still worth waiting for.
func (r *Registry) notifyShutdown(ending *proto.Ending, waited time.Duration) (wait bool) {
	const leastWait = 8 * proto.HeartbeatPeriod
	for _, m := range r.Members() {
		switch {
		case m.Present:
			r.answer(m.Hello, &proto.Welcome{Session: m.Session, Ending: ending})
			wait = wait || waited < max(leastWait, r.Linger)
		case !m.EverTaken:
			wait = wait || waited < r.Linger
		}
	}
	// Spares hear of it at their next heartbeat.
	return wait || r.Spares() > 0 && waited < leastWait
}
