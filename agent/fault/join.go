package fault

import (
	"fmt"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto/section"
)

// Join keeps agents out of the run until FromRound, so its span is the rounds before.
type Join struct {
	Window
	AgentScope
}

// Describe implements Describer.
func (j *Join) Describe() string {
	return fmt.Sprintf("absent until round %d", j.FromRound)
}

// Disturbs implements Fault.
func (*Join) Disturbs() learn.Disturbance { return learn.Rewiring }

// Validate implements section.Validator.
func (j *Join) Validate() error {
	if j.ToRound != 0 {
		return section.Errorf("to_round", "agents join in from_round and stay; to have them leave again, add a crash")
	}
	return j.required()
}

// Span implements Fault.
func (j *Join) Span() (from, to int) {
	if j.Disabled {
		return 1, 0
	}
	return 1, j.FromRound - 1
}

// End implements Fault.
func (j *Join) End(round int) { j.FromRound = min(j.FromRound, round+1) }

// Timeline implements Outage.
func (*Join) Timeline(n Network) (Timeline, error) { return constant(n.Scope), nil }
