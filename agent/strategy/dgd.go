package strategy

import "github.com/psimesh/psimesh/agent/learn"

// DGD is decentralised gradient descent, also called the consensus strategy:
//
//	w_k = Σ_l A_kl w_l − μ ∇J_k(w_k)
type DGD struct {
	learn.Options
	Laziness
}

// Share implements learn.Seeker.
func (*DGD) Share(perron, stepSize float64) float64 { return perron * stepSize }

// Linear implements learn.Linear.
func (*DGD) Linear() {}

// Widths implements learn.Strategy.
func (*DGD) Widths(dim int) []int { return []int{dim} }

// Learner implements learn.Strategy.
func (d *DGD) Learner(agent learn.Agent) (learn.Learner, error) { return &dgdLearner{d, agent}, nil }

type dgdLearner struct {
	*DGD
	learn.Agent
}

func (l *dgdLearner) Send(_ *learn.Step, out []learn.Mat) error {
	out[0].Copy(l.W)
	return nil
}

func (l *dgdLearner) Combine(s *learn.Step, in learn.Inbox) error {
	direction := s.Scratch(l.W.Dim)
	if err := l.Direction(s, l.Cost, l.W, direction); err != nil {
		return err
	}
	l.mix(in, 0, l.W)
	l.W.AddScaled(l.W, -l.StepSizeOf(s), direction)
	return nil
}
