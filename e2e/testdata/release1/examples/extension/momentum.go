package main

import "github.com/psimesh/psimesh/agent/learn"

// Momentum is the scenario's strategy section.
type Momentum struct {
	learn.Options
	Beta float64 `json:"beta" min:"0" max:"1" doc:"the share of the velocity that is kept"`
}

// Widths says that an agent sends one vector, of its estimate's size.
func (*Momentum) Widths(dim int) []int { return []int{dim} }

// Learner builds one agent. Its state comes from the arena, so checkpoints hold it.
func (m *Momentum) Learner(a learn.Agent) (learn.Learner, error) {
	return &ball{m, a, a.Arena.Mat("velocity", a.W.Dim)}, nil
}

type ball struct {
	*Momentum
	learn.Agent
	velocity learn.Mat
}

func (b *ball) Send(s *learn.Step, out []learn.Mat) error {
	gradient := s.Scratch(b.W.Dim)
	err := b.Direction(s, b.Cost, b.W, gradient)
	b.velocity.AddScaled(gradient, b.Beta, b.velocity)
	out[0].AddScaled(b.W, -b.StepSizeAt(s.Round), b.velocity)
	return err
}

func (b *ball) Combine(_ *learn.Step, in learn.Inbox) error {
	in.Mix(0, b.W)
	return nil
}
