package fault

import (
	"cmp"
	"fmt"
	"time"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// Compute changes how long agents take for a gradient.
type Compute struct {
	Window
	AgentScope
	Time   *section.Duration `json:"time,omitempty" doc:"of one gradient, in place of the network's"`
	Factor *float64          `json:"factor,omitempty" above:"0" doc:"instead, multiplies that time"`
}

// Describe implements Describer.
func (c *Compute) Describe() string {
	if c.Factor != nil {
		return fmt.Sprintf("a gradient takes %g times as long", *c.Factor)
	}
	return fmt.Sprintf("a gradient takes %v", time.Duration(*cmp.Or(c.Time, new(section.Duration))))
}

// Disturbs implements Fault.
func (*Compute) Disturbs() learn.Disturbance { return 0 }

// Validate implements section.Validator.
func (c *Compute) Validate() error {
	if (c.Time == nil) == (c.Factor == nil) {
		return section.Errorf("time", "give either the time of a gradient, such as 100ms, or a factor, such as 10")
	}
	return nil
}

// ShapeAgent implements AgentShaper.
func (c *Compute) ShapeAgent(d *plan.Device) { d.Compute = retimed(d.Compute, c.Time, c.Factor) }
