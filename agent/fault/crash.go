package fault

import (
	"github.com/psimesh/psimesh/agent/learn"
)

// Crash stops agents for the length of its window.
type Crash struct {
	Window
	AgentScope
	Return
}

// Describe implements Describer.
func (c *Crash) Describe() string {
	if c.Forgets() {
		return "a crashed agent neither learns nor sends, and forgets what it had learnt"
	}
	return "a crashed agent neither learns nor sends"
}

// Disturbs implements Fault.
func (*Crash) Disturbs() learn.Disturbance { return learn.Departure }

// Validate implements section.Validator.
func (c *Crash) Validate() error { return c.required(c.Window) }

// Timeline implements Outage.
func (*Crash) Timeline(n Network) (Timeline, error) { return constant(n.Scope), nil }
