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

// nameHosts replaces a fault's hosts by their agents. The scenario says how many
// hosts there are, so that where the agents really run cannot change the answer.
func (s *Schedule) nameHosts(e *entry) error {
	w := e.choice.Value.Common()
	agents := s.setting.Graph.Agents()
	switch {
	case w.Hosts == nil && w.Of > 0:
		return section.Errorf("of", "it goes with hosts, as in hosts: [1], of: 4")
	case w.Hosts == nil:
		return nil
	case w.Of == 0:
		return section.Errorf("hosts", "say of how many, as in hosts: [1], of: 4, so that the same agents are hit wherever they run")
	case w.Of > agents:
		return section.Errorf("of", "%d agents cannot fill %d hosts", agents, w.Of)
	}
	var sets [][]section.Name
	var all []section.Name
	for i, host := range w.Hosts {
		if host < 0 || host >= w.Of {
			return section.Errorf(fmt.Sprintf("hosts.%d", i), "the hosts are numbered from 0 to %d", w.Of-1)
		}
		sets = append(sets, s.heldBy(proto.Placement{Agents: agents, Hosts: w.Of}, proto.Member(host)))
		all = append(all, sets[i]...)
	}
	w.Hosts, w.Of = nil, 0
	var named *[]section.Name
	switch f := e.choice.Value.(type) {
	case fault.OnAgents:
		scope := f.ChosenAgents()
		if scope.Rolling > 0 && scope.Agents == nil && scope.Groups == nil {
			scope.Groups = sets
			return nil
		}
		named = &scope.Agents
	case fault.OnLinks:
		named = &f.ChosenLinks().Agents
	case *fault.Partition:
		named = &f.Agents
	default:
		return section.Errorf("hosts", "a %s cannot be narrowed to hosts", e.choice.Kind)
	}
	if *named != nil {
		return section.Errorf("hosts", "give agents or hosts, not both")
	}
	*named = all
	return nil
}

func (s *Schedule) heldBy(placement proto.Placement, host proto.Member) []section.Name {
	first, end := placement.Range(host)
	return asNames(s.setting.Graph.Names[first:end])
}

func asNames(agents []string) (names []section.Name) {
	for _, name := range agents {
		names = append(names, section.Name(name))
	}
	return names
}

// realOutagePrefix begins the name of a crash that stands for a host's absence.
const realOutagePrefix = "outage-host-"

// SetAway has the agents of some hosts crashed, and those of all others back,
// also those that were left crashed before the run was resumed.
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
