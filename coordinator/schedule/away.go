package schedule

import (
	"fmt"
	"slices"
	"strings"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// realOutagePrefix begins the name of a crash that stands for a host's absence.
const realOutagePrefix = "outage-host-"

// SetAway has the agents of some hosts crashed, and those of all others back,
// also where an earlier sitting of the run left them crashed.
func (s *Schedule) SetAway(placement proto.Placement, hosts []proto.Member, save Save) error {
	defer s.lockAll()()
	var back []string
	begin := slices.Clone(hosts)
	for _, e := range s.entries {
		switch {
		case !strings.HasPrefix(e.Name, realOutagePrefix) || e.To != plan.Forever:
		case e.host != nil && slices.Contains(hosts, *e.host):
			begin = slices.DeleteFunc(begin, func(host proto.Member) bool { return host == *e.host })
		default:
			back = append(back, e.Name)
		}
	}
	if back != nil {
		if _, err := s.remove(back, save); err != nil {
			return err
		}
	}
	for _, host := range begin {
		if _, err := s.add(s.crashOf(placement, host), 0, save); err != nil {
			return err
		}
		s.entries[len(s.entries)-1].host = &host
	}
	return nil
}

func (s *Schedule) crashOf(placement proto.Placement, host proto.Member) section.Choice[fault.Fault] {
	crash := &fault.Crash{Return: fault.Return{State: fault.StateKeep}}
	for number := 1; crash.Name == "" || s.named(crash.Name) != nil; number++ {
		crash.Name = fmt.Sprintf("%s%d-%d", realOutagePrefix, host, number)
	}
	crash.Agents = s.heldBy(placement, host)
	return section.Choice[fault.Fault]{Kind: "crash", Value: crash}
}
