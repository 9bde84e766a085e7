package coordinator

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/psimesh/psimesh/internal/stream"
	"github.com/psimesh/psimesh/proto"
)

const (
	noticeable    = 2 * proto.TakeoverBeats * proto.HeartbeatPeriod
	startPatience = time.Minute
)

// MemberState is what the coordinator knows of one seat.
type MemberState struct {
	Member  proto.Member
	Present bool // a process holds the seat
	Joined  bool // and it has taken up its session
	Silence time.Duration
	Hello   proto.Hello // its latest heartbeat

	conn    *stream.Conn
	session uint64
	past
}

// Abandoned reports whether no process will take the seat again.
func (m MemberState) Abandoned() bool { return m.failure != nil }

// Members returns every seat: the observer's, then the hosts'.
func (c *Cluster) Members() []MemberState {
	c.mu.Lock()
	defer c.mu.Unlock()
	members := make([]MemberState, len(c.seats))
	for i := range c.seats {
		s := &c.seats[i]
		members[i] = MemberState{
			Member: proto.Member(i) + proto.Observer, Present: s.conn != nil, Joined: s.joined(),
			Silence: time.Duration(s.silence) * proto.HeartbeatPeriod, Hello: s.hello,
			conn: s.conn, session: s.session, past: s.past,
		}
	}
	return members
}

// Expect notes that a process was started for a member, so that a run does not
// wait for it for ever.
func (c *Cluster) Expect(m proto.Member) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.seat(m).expected = true
}

// maxDeaths is how often a member's process may die while the run gets no further.
const maxDeaths = 5

// Died frees the seat of a process that is known to be dead, and reports whether
// another should be started. If not, any run that needs the member fails.
func (c *Cluster) Died(m proto.Member, cause error) (again bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.seat(m)
	if s.conn != nil {
		s.departed = s.hello.Instance
	}
	if s.deaths++; s.deaths >= maxDeaths {
		s.failure = fmt.Errorf("has died %d times while the run got no further, the last time with %w", s.deaths, cause)
	}
	c.vacate(s)
	return s.failure == nil && c.ending == nil
}

// Abandon fails any run that needs the member. The cause completes a sentence about it.
func (c *Cluster) Abandon(m proto.Member, cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.seat(m).failure = cause
	c.vacate(c.seat(m))
}

// noteProgress forgives the deaths so far if r has got further than ever.
func (c *Cluster) noteProgress(r *Run) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if round := r.round(); r != c.furthestRun || round > c.furthestRound {
		c.furthestRun, c.furthestRound = r, round
		for i := range c.seats {
			c.seats[i].deaths = 0
		}
	}
}

// members returns those that this run needs.
func (r *Run) members() []MemberState {
	var needed []MemberState
	for _, m := range r.cluster.Members() {
		if first, end := r.placement.Range(m.Member); m.Member == proto.Observer && r.Observer != nil || m.Member != proto.Observer && first < end {
			needed = append(needed, m)
		}
	}
	return needed
}

// describe names a member as a person would look for it.
func (r *Run) describe(m proto.Member) string {
	if m == proto.Observer {
		return m.String()
	}
	first, end := r.placement.Range(m)
	if end == first+1 {
		return fmt.Sprintf("%v (agent %q)", m, r.Names[first])
	}
	return fmt.Sprintf("%v (agents %q to %q)", m, r.Names[first], r.Names[end-1])
}

// checkSilence notes members that have fallen silent or come back, and fails
// once one has been away for too long. A member that people start by hand may
// take as long as it likes to come for the first time.
func (r *Run) checkSilence(members []MemberState) error {
	r.cluster.noteProgress(r)
	if err := r.cluster.rivalled(); err != nil {
		return err
	}
	for _, m := range members {
		switch {
		case m.failure != nil:
			return fmt.Errorf("%s %w", r.describe(m.Member), m.failure)
		case !m.everTaken && m.expected && m.Silence > max(r.Patience, startPatience):
			return fmt.Errorf("%s was started, but has not reached the coordinator in %v", r.describe(m.Member), m.Silence)
		case !m.everTaken:
			continue
		case m.Silence > r.Patience:
			return r.absence(m, members)
		}
		if silent := m.Silence > noticeable; silent != r.silent[m.Member] {
			if r.silent[m.Member] = silent; silent {
				r.note("silent", "%s is silent; waiting up to %v for it", r.describe(m.Member), r.Patience)
			} else {
				r.note("answering", "%s answers again", r.describe(m.Member))
			}
		}
	}
	return nil
}

func (r *Run) absence(m MemberState, members []MemberState) error {
	advice := "start it again and resume the run"
	if len(members) > 1 && !slices.ContainsFunc(members, func(other MemberState) bool { return other.Silence <= r.Patience/2 }) {
		advice = "so have all others, so look to the broker, and then resume the run"
	}
	return fmt.Errorf("%s has been away for more than %v; %s", r.describe(m.Member), r.Patience, advice)
}

// gather waits until all members are there.
func (r *Run) gather(ctx context.Context) ([]MemberState, error) {
	const (
		firstReminder = time.Second
		reminders     = 10 * time.Second
		namesShown    = 8
	)
	reminder, check := time.NewTimer(firstReminder), time.NewTicker(proto.HeartbeatPeriod)
	defer reminder.Stop()
	defer check.Stop()
	for {
		members := r.members()
		var absent []string
		for _, m := range members {
			if !m.Joined {
				absent = append(absent, m.Member.String())
			}
		}
		if len(absent) == 0 {
			return members, nil
		}
		if err := r.checkSilence(members); err != nil {
			return nil, err
		}
		select {
		case <-r.cluster.changed:
		case <-check.C:
			r.publish()
		case command := <-r.commands:
			command()
		case <-reminder.C:
			r.log.Info("waiting for "+strings.Join(absent[:min(len(absent), namesShown)], ", "), zap.Int("absent", len(absent)))
			reminder.Reset(reminders)
		case <-ctx.Done():
			return nil, errCannotStop
		}
	}
}
