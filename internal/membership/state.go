package membership

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/psimesh/psimesh/proto"
)

// State is what the coordinator knows of one slot.
type State struct {
	Member    proto.Member
	Present   bool   // a process holds the slot
	Joined    bool   // and it has taken up its session
	Session   uint64 // which is new for each process
	Silence   time.Duration
	Hello     proto.Hello // its latest heartbeat
	HelloGaps int64       // runs of its heartbeats that never came

	EverTaken bool
	Expected  bool  // a launcher has started a process for it
	Failure   error // why no process will take the slot again
}

// Silent reports whether its heartbeats have stopped. That takes longer than to notice
// a silent broker, which would explain it, and longer still on a slow link.
func (s State) Silent() bool { return s.Silence > 6*proto.HeartbeatPeriod+4*s.Hello.RoundTrip }

// Gaps counts the runs of heartbeats that were lost, either way.
func (s State) Gaps() int64 { return s.HelloGaps + s.Hello.WelcomeGaps }

// Members returns every slot: the observer's, then the hosts'.
func (r *Registry) Members() []State {
	r.mu.Lock()
	defer r.mu.Unlock()
	members := make([]State, len(r.slots))
	for i := range r.slots {
		s := &r.slots[i]
		members[i] = State{
			Member: proto.Member(i) + proto.Observer, Present: s.conn != nil, Joined: s.joined(), Session: s.session,
			Silence: time.Duration(s.silence) * proto.HeartbeatPeriod, Hello: s.hello, HelloGaps: s.gaps,
			EverTaken: s.everTaken, Expected: s.expected, Failure: s.failure,
		}
	}
	return members
}

// Spares returns how many hosts wait for a slot.
func (r *Registry) Spares() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.spares)
}

// Failure returns what waiting cannot mend: another coordinator of this name, a right
// or a limit of the broker, or a broker that has been away for longer than patience.
func (r *Registry) Failure(patience time.Duration) error {
	link := r.Bus.Link()
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case link.Refusal != "":
		return errors.New(link.Refusal)
	case link.Down != "" && time.Duration(r.downBeats)*proto.HeartbeatPeriod > patience:
		return fmt.Errorf("%s; that has lasted more than %v, so bring it back and resume the run", link.Down, patience)
	}
	return cmp.Or(r.refusal, r.rival)
}

// Expect notes that a process was started for a member, so that a run does not
// wait for it for ever.
func (r *Registry) Expect(m proto.Member) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.slot(m).expected = true
}

// maxDeaths is how often a member's process may die while the run gets no further.
const maxDeaths = 5

// Died frees the slot of a process that is known to be dead, and reports whether
// another should be started. If not, any run that needs the member fails.
func (r *Registry) Died(m proto.Member, cause error) (again bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.slot(m)
	if s.conn != nil {
		s.departed = s.hello.Instance
	}
	s.deaths++
	if s.deaths >= maxDeaths {
		s.failure = fmt.Errorf("has died %d times while the run got no further, the last time with %w", s.deaths, cause)
	}
	r.vacate(s)
	return s.failure == nil && r.ending == nil
}

// ForgiveDeaths is for a run that has got further than ever, and so is in no crash loop.
func (r *Registry) ForgiveDeaths() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := range r.slots {
		r.slots[i].deaths = 0
	}
}

// Abandon fails any run that needs the member. The cause completes a sentence about it.
func (r *Registry) Abandon(m proto.Member, cause error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.slot(m).failure = cause
	r.vacate(r.slot(m))
}
