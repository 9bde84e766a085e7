package fault

import (
	"fmt"
	"math"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto/section"
)

// Drift moves every agent's cost, and with it the target and the optimum, in a
// random direction within the subspace. Each trial has its own path. The target
// stays where the window's end leaves it.
type Drift struct {
	Window
	Jump   float64 `json:"jump,omitempty" min:"0" doc:"how far the target jumps in from_round"`
	Wander float64 `json:"wander,omitempty" min:"0" doc:"how far it moves in every round, as a random walk"`
}

// Describe implements Describer.
func (d *Drift) Describe() string {
	switch {
	case d.Wander == 0:
		return fmt.Sprintf("it jumps by %g", d.Jump)
	case d.Jump == 0:
		return fmt.Sprintf("it wanders by %g in each round", d.Wander)
	}
	return fmt.Sprintf("it jumps by %g, and wanders by %g in each round", d.Jump, d.Wander)
}

// Disturbs implements Fault.
func (*Drift) Disturbs() learn.Disturbance { return 0 }

// Validate implements section.Validator.
func (d *Drift) Validate() error {
	if d.Repeat != nil {
		return section.Errorf("repeat", "a drift cannot repeat; give each jump a fault of its own, or use wander")
	}
	return nil
}

// Distance implements Drifter.
func (d *Drift) Distance(round int) float64 {
	if round == d.FromRound {
		return math.Sqrt(float64(d.Jump*d.Jump) + float64(d.Wander*d.Wander))
	}
	return d.Wander
}
