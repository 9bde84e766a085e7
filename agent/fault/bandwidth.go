package fault

import (
	"cmp"
	"fmt"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// Bandwidth changes how much links carry.
type Bandwidth struct {
	Window
	LinkScope
	Rate   section.Rate `json:"rate,omitempty" doc:"the bandwidth of each link and direction, in place of the network's"`
	Factor float64      `json:"factor,omitempty" above:"0" doc:"instead, multiplies the network's"`
}

// Describe implements Describer.
func (b *Bandwidth) Describe() string {
	if b.Rate > 0 {
		return fmt.Sprintf("each carries %v", b.Rate)
	}
	return fmt.Sprintf("the bandwidth is multiplied by %g", b.Factor)
}

// Disturbs implements Fault.
func (*Bandwidth) Disturbs() learn.Disturbance { return 0 }

// Validate implements section.Validator.
func (b *Bandwidth) Validate() error {
	if (b.Rate == 0) == (b.Factor == 0) {
		return section.Errorf("rate", "give either a rate, such as 1Mbit/s, or a factor, such as 0.1")
	}
	return nil
}

// ShapeLink implements LinkShaper.
func (b *Bandwidth) ShapeLink(c *plan.Channel) {
	c.Bandwidth = cmp.Or(float64(b.Rate), c.Bandwidth*b.Factor)
}
