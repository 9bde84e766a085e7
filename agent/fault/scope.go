package fault

import (
	"slices"
	"strconv"

	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// Window holds the keys that every fault has. By the time that a kind acts, its
// times have been turned into FromRound and ToRound, and its hosts into agents.
type Window struct {
	Name      string  `json:"name,omitempty" doc:"names the fault in results and for psimesh fault rm, and seeds its draws; by default its kind, then kind-2 and so on"`
	FromRound int     `json:"from_round" min:"1" max:"2000000000" doc:"the first round"`
	ToRound   int     `json:"to_round,omitempty" min:"1" max:"2000000000" doc:"the last round; by default the fault never ends"`
	From      *Length `json:"from,omitempty" doc:"when it starts, as a time such as 10s, which needs a pace or the simulated clock"`
	To        *Length `json:"to,omitempty" doc:"the time at which it ends for good"`
	For       *Length `json:"for,omitempty" doc:"how long it lasts, as a time or in rounds; with repeat, each time"`
	Repeat    *Length `json:"repeat,omitempty" doc:"it starts again this long after each start"`
	Times     int     `json:"times,omitempty" min:"1" max:"2000000000" doc:"how often it acts; by default until to_round, or with rolling once for each agent"`
	Hosts     []int   `json:"hosts,omitempty" min:"0" doc:"instead of agents, those that these hosts hold; the run stores the agents"`
	Of        int     `json:"of,omitempty" min:"1" doc:"over how many hosts the agents are taken to be spread, wherever they really run; for a live fault, by default the run's own"`
	Disabled  bool    `json:"disabled,omitempty" doc:"keeps the fault from acting"`
}

// WithDefaults returns kinds whose Window and LinkScope start at their defaults.
func WithDefaults(kinds section.Table[Fault]) section.Table[Fault] {
	complete := slices.Clone(kinds)
	for i, kind := range kinds {
		complete[i].New = func() Fault {
			f := kind.New()
			f.Common().FromRound = max(f.Common().FromRound, 1)
			if onLinks, ok := f.(OnLinks); ok && onLinks.ChosenLinks().Direction == "" {
				onLinks.ChosenLinks().Direction = DirectionBoth
			}
			return f
		}
	}
	return complete
}

// DefaultName returns what a fault is called that has no name, given those of the faults before it.
func DefaultName(kind string, earlier []string) string {
	name := kind
	for n := 2; slices.Contains(earlier, name); n++ {
		name = kind + "-" + strconv.Itoa(n)
	}
	return name
}

// Common returns w, for the faults that embed it.
func (w *Window) Common() *Window { return w }

// Span implements Fault.
func (w *Window) Span() (from, to int) {
	switch {
	case w.Disabled:
		return w.FromRound, 0
	case w.ToRound == 0:
		return w.FromRound, plan.Forever
	}
	return w.FromRound, w.ToRound
}

// End implements Fault.
func (w *Window) End(round int) {
	if from, to := w.Span(); from > round {
		w.Disabled = true
	} else if to > round {
		w.ToRound = round
	}
}

// The directions of a LinkScope.
const (
	DirectionBoth = "both"
	DirectionOut  = "out"
	DirectionIn   = "in"
)

// LinkScope narrows a fault to some links. Left empty, it means all of them.
type LinkScope struct {
	Links     [][]section.Name `json:"links,omitempty" doc:"only these links, each a pair of agents such as [3, 7], or of groups for all links between them"`
	Agents    []section.Name   `json:"agents,omitempty" doc:"only the links of these agents"`
	Direction string           `json:"direction" enum:"both,out,in" doc:"out hits only what these agents, or the first of each pair, send; in only what they receive"`
}

// OnLinks is a fault that embeds a LinkScope.
type OnLinks interface{ ChosenLinks() *LinkScope }

// ChosenLinks implements OnLinks.
func (s *LinkScope) ChosenLinks() *LinkScope { return s }

// AgentScope chooses the agents that a fault hits. Left empty, it means all of them.
type AgentScope struct {
	Agents  []section.Name   `json:"agents,omitempty" doc:"the agents, by name"`
	Count   *int             `json:"count,omitempty" min:"0" doc:"instead of names, this many agents drawn at random; a larger count adds to the same draw"`
	Groups  [][]section.Name `json:"groups,omitempty" doc:"instead, with rolling, sets of agents that take their turn together"`
	Rolling int              `json:"rolling,omitempty" min:"1" doc:"hits this many agents, groups or hosts at a time, and the next ones at each repeat"`
}

// OnAgents is a fault that embeds an AgentScope.
type OnAgents interface{ ChosenAgents() *AgentScope }

// ChosenAgents implements OnAgents.
func (s *AgentScope) ChosenAgents() *AgentScope { return s }

// required refuses an empty scope, for faults that nobody means for all agents at once.
func (s *AgentScope) required(w Window) error {
	if w.Hosts == nil && s.Count == nil && len(s.Agents)+len(s.Groups)+s.Rolling == 0 {
		return section.Errorf("agents", "say which agents, as in agents: [3, 17], or how many, as in count: 2")
	}
	return nil
}

// What an agent comes back with.
const (
	StateKeep = "keep"
	StateLose = "lose"
)

// Return says how agents come back.
type Return struct {
	State string `json:"state" enum:"keep,lose" doc:"whether an agent comes back with what it had learnt, or starts afresh"`
}

// Forgetter is a fault that embeds a Return.
type Forgetter interface{ Forgets() bool }

// Forgets reports whether agents come back without their state.
func (r Return) Forgets() bool { return r.State == StateLose }
