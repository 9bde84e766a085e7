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

func (s *Schedule) act(round int, kind, message string) {
	s.events = append(s.events, Event{Round: round, Kind: kind, Message: message})
	if len(s.actions) < maxActions && !slices.ContainsFunc(s.actions, func(a Action) bool { return a.Message == message }) {
		s.actions = append(s.actions, Action{round, message})
	}
}

// announce tells of a fault that starts in round, or ended in the one before.
func (s *Schedule) announce(e *entry, round int) {
	if e.acts(round) == e.acts(round-1) {
		return
	}
	if !e.acts(round) {
		s.events = append(s.events, Event{Round: round, Kind: EventEnd, Fault: e.Name, Message: e.Name + " has ended"})
		return
	}
	scope := e.reach()
	event := Event{Round: round, Kind: EventStart, Fault: e.Name, Message: e.startMessage()}
	if len(scope.Agents) < s.setting.Graph.Agents() {
		event.Agents = s.names(scope.Agents)
	}
	if len(scope.Links) < s.directedLinks() {
		for _, link := range scope.Links {
			event.Links = append(event.Links, [2]string{s.setting.Graph.Names[link.From], s.setting.Graph.Names[link.To]})
		}
	}
	s.events = append(s.events, event)
}

// startMessage gives the fault's kind, unless its name does, and its size.
func (e *entry) startMessage() string {
	message := e.Name
	if !strings.HasPrefix(e.Name, e.choice.Kind) {
		message += " (" + e.choice.Kind + ")"
	}
	message += " starts on " + e.where
	if describer, ok := e.choice.Value.(fault.Describer); ok {
		message += ": " + describer.Describe()
	}
	return message
}

func (s *Schedule) announceMembers(round int, before outage) {
	var left, came []int
	for k := range max(len(before.down), len(s.outage.down)) {
		switch was, is := at(before.down, k), at(s.outage.down, k); {
		case is && !was:
			left = append(left, k)
		case was && !is:
			came = append(came, k)
		}
	}
	if left != nil {
		s.events = append(s.events, Event{Round: round, Kind: EventDown, Message: s.list(left) + " went down", Agents: s.names(left)})
	}
	if came != nil {
		s.events = append(s.events, Event{Round: round, Kind: EventUp, Message: s.list(came) + " came up", Agents: s.names(came)})
	}
}

// reach returns the agents or links that a fault can touch.
func (e *entry) reach() fault.Absence {
	if is[fault.Outage](e) && !is[fault.OnLinks](e) && !is[fault.OnAgents](e) {
		return e.absentAt(e.From)
	}
	return e.network.Scope
}

// where says in a few words what a fault acts on.
func (s *Schedule) where(e *entry) string {
	switch scope := e.reach(); {
	case is[fault.Drifter](e):
		return "the target"
	case is[fault.OnAgents](e) && len(scope.Agents) == s.setting.Graph.Agents():
		return "all agents"
	case is[fault.OnAgents](e):
		return s.list(scope.Agents)
	case len(scope.Links) == s.directedLinks():
		return "all links"
	default:
		return format.Count(len(scope.Links), "link direction")
	}
}

func (s *Schedule) names(agents []int) []string {
	var names []string
	for _, k := range agents {
		names = append(names, s.setting.Graph.Names[k])
	}
	return names
}

// list names a few agents. Quoting keeps a name from acting on a terminal.
func (s *Schedule) list(agents []int) string {
	switch len(agents) {
	case 0:
		return "no agent"
	case 1:
		return "agent " + format.List(s.names(agents))
	}
	return "agents " + format.List(s.names(agents))
}
