package schedule

import (
	"slices"
	"strings"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/internal/format"
)

// The kinds of Event.
const (
	EventStart   = "fault-start"
	EventEnd     = "fault-end"
	EventDown    = "down"
	EventUp      = "up"
	EventRepair  = "repair"
	EventDamping = "damping"
	EventOptimum = "optimum"
)

// Event is a line of events.jsonl. It holds from Round on.
type Event struct {
	Round   int    `json:"round"`
	Kind    string `json:"kind"`
	Fault   string `json:"fault,omitempty"`
	Message string `json:"message"`
	// Agents and Links are left out for a fault that acts on all of them. A link
	// is its sender and its receiver.
	Agents []string    `json:"agents,omitempty"`
	Links  [][2]string `json:"links,omitempty"`
}

// Action is something that was done to cope, and when it was first done.
type Action struct {
	Round   int    `json:"round"`
	Message string `json:"message"`
}

// maxActions bounds those kept for the summary; events.jsonl has them all.
const maxActions = 100

func (s *Schedule) recordAction(round int, kind, message string) {
	s.events = append(s.events, Event{Round: round, Kind: kind, Message: message})
	if len(s.actions) < maxActions && !slices.ContainsFunc(s.actions, func(a Action) bool { return a.Message == message }) {
		s.actions = append(s.actions, Action{round, message})
	}
}

// announce tells of the parts of a fault that start in round, or ended in the one before.
func (s *Schedule) announce(e *entry, round int, before []*part) {
	if ended := without(before, e.acting); len(ended) > 0 {
		message := e.Name + " has ended"
		if e.spans(round) {
			message = e.Name + " stops on " + s.describe(ended)
		}
		s.events = append(s.events, Event{Round: round, Kind: EventEnd, Fault: e.Name, Message: message})
	}
	begun := without(e.acting, before)
	if len(begun) == 0 {
		return
	}
	scope := scopeOf(begun)
	event := Event{Round: round, Kind: EventStart, Fault: e.Name, Message: s.startMessage(e, begun)}
	if len(scope.Agents) < s.setting.Graph.Agents() {
		event.Agents = s.names(scope.Agents)
	}
	if len(scope.Links) < s.setting.directedLinks {
		for _, link := range scope.Links {
			event.Links = append(event.Links, [2]string{s.setting.Graph.Names[link.From], s.setting.Graph.Names[link.To]})
		}
	}
	s.events = append(s.events, event)
}

// startMessage gives the fault's kind, unless its name does, and its size.
func (s *Schedule) startMessage(e *entry, begun []*part) string {
	message := e.Name
	if !strings.HasPrefix(e.Name, e.choice.Kind) {
		message += " (" + e.choice.Kind + ")"
	}
	message += " starts on " + s.describe(begun)
	if describer, ok := begun[0].choice.Value.(fault.Describer); ok && len(begun) == 1 {
		message += ": " + describer.Describe()
	}
	return message
}

func (s *Schedule) announceMembers(round int, before outage) {
	var left, came []int
	for k := range max(len(before.down), len(s.outage.down)) {
		switch was, is := valueAt(before.down, k), valueAt(s.outage.down, k); {
		case is && !was:
			left = append(left, k)
		case was && !is:
			came = append(came, k)
		}
	}
	if left != nil {
		s.events = append(s.events, Event{Round: round, Kind: EventDown, Message: s.describeAgents(left) + " went down", Agents: s.names(left)})
	}
	if came != nil {
		s.events = append(s.events, Event{Round: round, Kind: EventUp, Message: s.describeAgents(came) + " came up", Agents: s.names(came)})
	}
}

// without returns those of some parts that are not among others. Both are in their entry's order.
func without(parts, others []*part) []*part {
	if slices.Equal(parts, others) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(parts), func(p *part) bool {
		_, found := slices.BinarySearchFunc(others, p, byPosition)
		return found
	})
}

// scopeOf returns the agents and the links that some parts can touch.
func scopeOf(parts []*part) (all fault.Absence) {
	for _, p := range parts {
		scope := p.network.Scope
		if does[fault.Outage](p) && !does[fault.OnLinks](p) && !does[fault.OnAgents](p) {
			scope, _ = timelines{}.of(p, 1)(1)
		}
		all.Agents = append(all.Agents, scope.Agents...)
		all.Links = append(all.Links, scope.Links...)
	}
	return distinct(all)
}

// describe says in a few words what some parts act on.
func (s *Schedule) describe(parts []*part) string {
	scope := scopeOf(parts)
	agents, links := s.describeAgents(scope.Agents), format.Count(len(scope.Links), "link direction")
	if len(scope.Agents) == s.setting.Graph.Agents() {
		agents = "all agents"
	}
	if len(scope.Links) == s.setting.directedLinks {
		links = "all links"
	}
	switch {
	case does[fault.Drifter](parts[0]):
		return "the target"
	case len(scope.Agents) > 0 && len(scope.Links) > 0:
		return agents + " and " + links
	case does[fault.OnAgents](parts[0]):
		return agents
	}
	return links
}

func (s *Schedule) names(agents []int) []string {
	var names []string
	for _, k := range agents {
		names = append(names, s.setting.Graph.Names[k])
	}
	return names
}

// describeAgents names a few agents. Quoting keeps a name from acting on a terminal.
func (s *Schedule) describeAgents(agents []int) string {
	switch len(agents) {
	case 0:
		return "no agent"
	case 1:
		return "agent " + format.List(s.names(agents))
	}
	return "agents " + format.List(s.names(agents))
}
