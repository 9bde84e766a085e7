package fault

import (
	"fmt"

	"github.com/psimesh/psimesh/agent/learn"
)

// Straggler is a slow agent: it takes part in one round of every few, and its
// neighbours miss its frames in between. Stragglers are out of step with one another.
type Straggler struct {
	Window
	AgentScope
	Every int `json:"every" min:"1" max:"1000000000" doc:"the agent takes part in one round out of this many"`
}

// Describe implements Describer.
func (s *Straggler) Describe() string {
	return fmt.Sprintf("a straggler takes part in 1 round out of %d", s.Every)
}

// Disturbs implements Fault.
func (*Straggler) Disturbs() learn.Disturbance { return learn.Staleness }

// Validate implements section.Validator.
func (s *Straggler) Validate() error { return s.required(s.Window) }

// Stalls implements Staller.
func (s *Straggler) Stalls(key Key, round int) bool {
	return round%s.Every != int(uniform(key)*float64(s.Every))
}

// Lag implements Lagger. When its turn comes, the straggler combines what its
// neighbours made of its ψ of the turn before, which is a lag of one turn.
func (s *Straggler) Lag() float64 { return float64(min(s.Every-1, 1)) }
