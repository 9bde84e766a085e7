package fault

// Crash stops agents for the length of its window.
type Crash struct {
	Window
	AgentScope
	Return
}

// Validate implements section.Validator.
func (c *Crash) Validate() error { return c.required() }

// Timeline implements Outage.
func (*Crash) Timeline(n Network) (Timeline, error) { return constant(n.Scope), nil }
