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
	return &momentumLearner{m, a, a.Arena.Mat("velocity", a.W.Dim)}, nil
}

type momentumLearner struct {
	*Momentum
	learn.Agent
	velocity learn.Mat
}

func (l *momentumLearner) Send(s *learn.Step, out []learn.Mat) error {
	gradient := s.Scratch(l.W.Dim)
	err := l.Direction(s, l.Cost, l.W, gradient)
	l.velocity.AddScaled(gradient, l.Beta, l.velocity)
	out[0].AddScaled(l.W, -l.StepSizeAt(s.Round), l.velocity)
	return err
}

func (l *momentumLearner) Combine(_ *learn.Step, in learn.Inbox) error {
	in.Mix(0, l.W)
	return nil
}
