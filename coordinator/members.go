package coordinator

import (
	"context"
	"fmt"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/psimesh/psimesh/internal/stream"
	"github.com/psimesh/psimesh/proto"
)

// MemberState is what the coordinator knows of one seat.
type MemberState struct {
	Member  proto.Member
	Present bool // a process holds the seat
	Joined  bool // and it has taken up its session
	Silence time.Duration
	Hello   proto.Hello // its latest heartbeat

	conn      *stream.Conn
	session   uint64
	everTaken bool
}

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
			conn: s.conn, session: s.session, everTaken: s.everTaken,
		}
	}
	return members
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
// once one that had joined has been away for too long. Before its first join a
// member may take as long as it likes.
func (r *Run) checkSilence(members []MemberState) error {
	const noticeable = 2 * proto.TakeoverBeats * proto.HeartbeatPeriod
	for _, m := range members {
		if !m.everTaken {
			continue
		}
		if m.Silence > r.Patience {
			return fmt.Errorf("%s has been away for more than %v; start it again and resume the run", r.describe(m.Member), r.Patience)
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
