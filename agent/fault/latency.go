package fault

import (
	"fmt"
	"strings"
	"time"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// Latency changes how long frames travel on links.
type Latency struct {
	Window
	LinkScope
	Time   *section.Duration `json:"time,omitempty" doc:"the latency, one way, in place of the network's"`
	Factor *float64          `json:"factor,omitempty" min:"0" doc:"instead, multiplies the latency"`
	Add    section.Duration  `json:"add,omitempty" doc:"is added to the latency"`
	Jitter section.Duration  `json:"jitter,omitempty" doc:"is added to the jitter"`
}

// Describe implements Describer.
func (l *Latency) Describe() string {
	var changes []string
	if l.Time != nil {
		changes = append(changes, fmt.Sprintf("the latency is %v", time.Duration(*l.Time)))
	}
	if l.Factor != nil {
		changes = append(changes, fmt.Sprintf("the latency is multiplied by %g", *l.Factor))
	}
	if l.Add > 0 || changes == nil && l.Jitter == 0 {
		changes = append(changes, fmt.Sprintf("frames take %v longer", time.Duration(l.Add)))
	}
	if l.Jitter > 0 {
		changes = append(changes, fmt.Sprintf("the jitter grows by %v", time.Duration(l.Jitter)))
	}
	return strings.Join(changes, ", and ")
}

// Disturbs implements Fault.
func (*Latency) Disturbs() learn.Disturbance { return 0 }

// Validate implements section.Validator.
func (l *Latency) Validate() error {
	if l.Time != nil && l.Factor != nil {
		return section.Errorf("factor", "give time or factor, not both")
	}
	return nil
}

// ShapeLink implements LinkShaper.
func (l *Latency) ShapeLink(c *plan.Channel) {
	c.Latency = retimed(c.Latency, l.Time, l.Factor) + time.Duration(l.Add).Seconds()
	c.Jitter += time.Duration(l.Jitter).Seconds()
}

// retimed returns a time in place of some seconds, or a multiple of them, whichever is given.
func retimed(seconds float64, instead *section.Duration, factor *float64) float64 {
	switch {
	case instead != nil:
		return time.Duration(*instead).Seconds()
	case factor != nil:
		return float64(seconds * *factor)
	}
	return seconds
}
