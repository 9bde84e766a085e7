package fault

import (
	"slices"

	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// Window holds the keys that every fault has.
type Window struct {
	Name      string `json:"name,omitempty" doc:"names the fault in results and for psimesh fault rm, and seeds its draws; by default its kind, then kind-2 and so on"`
	FromRound int    `json:"from_round" min:"1" max:"2000000000" doc:"the first round"`
	ToRound   int    `json:"to_round,omitempty" min:"1" max:"2000000000" doc:"the last round; by default the fault never ends"`
	Disabled  bool   `json:"disabled,omitempty" doc:"keeps the fault from acting"`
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
	Links     [][]section.Name `json:"links,omitempty" doc:"only these links, each a pair of agents such as [3, 7]"`
	Agents    []section.Name   `json:"agents,omitempty" doc:"only the links of these agents"`
	Direction string           `json:"direction" enum:"both,out,in" doc:"out hits only what these agents, or the first of each pair, send; in only what they receive"`
}

// OnLinks is a fault that embeds a LinkScope.
type OnLinks interface{ ChosenLinks() *LinkScope }

// ChosenLinks implements OnLinks.
func (s *LinkScope) ChosenLinks() *LinkScope { return s }

// AgentScope chooses the agents that a fault hits. Left empty, it means all of them.
type AgentScope struct {
	Agents []section.Name `json:"agents,omitempty" doc:"the agents, by name"`
	Count  *int           `json:"count,omitempty" min:"0" doc:"instead of names, this many agents drawn at random; a larger count adds to the same draw"`
}

// OnAgents is a fault that embeds an AgentScope.
type OnAgents interface{ ChosenAgents() *AgentScope }

// ChosenAgents implements OnAgents.
func (s *AgentScope) ChosenAgents() *AgentScope { return s }

// required refuses an empty scope, for faults that nobody means for all agents.
func (s *AgentScope) required() error {
	if s.Count == nil && len(s.Agents) == 0 {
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
