package fault

import (
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto/section"
)

// Join keeps agents out of the run until FromRound, so its span is the rounds before.
type Join struct {
	Window
	AgentScope
}

// Describe implements Describer.
func (*Join) Describe() string { return "an agent is absent until it joins" }

// Disturbs implements Fault.
func (*Join) Disturbs() learn.Disturbance { return learn.Rewiring }

// Validate implements section.Validator.
func (j *Join) Validate() error {
	if j.ToRound != 0 {
		return section.Errorf("to_round", "agents join in from_round and stay; to have them leave again, add a crash")
	}
	if j.For != nil || j.To != nil {
		return section.Errorf("from", "agents join and stay; to have them leave again, add a crash")
	}
	return j.required(j.Window)
}

// Span implements Fault.
func (j *Join) Span() (from, to int) {
	if j.Disabled {
		return 1, 0
	}
	return 1, j.FromRound - 1
}

// End implements Fault.
func (j *Join) End(round int) {
	j.From = nil
	j.FromRound = round + 1
}

// Timeline implements Outage.
func (*Join) Timeline(n Network) (Timeline, error) { return constant(n.Scope), nil }
