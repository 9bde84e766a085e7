package strategy

import "github.com/psimesh/psimesh/agent/learn"

// ATC is adapt-then-combine, recursion (7) of Nassif, Vlaski and Sayed:
//
//	ψ_k = w_k − μ ∇J_k(w_k)
//	w_k = Σ_l A_kl ψ_l
type ATC struct {
	learn.Options
	// Nu is that of the adaptive rule, or 0 where the weights are given.
	Nu float64 `json:"adaptive_nu,omitempty" scenario:"-"`
}

// Share implements learn.Seeker.
func (*ATC) Share(perron, stepSize float64) float64 { return perron * stepSize }

// Linear implements learn.Linear.
func (*ATC) Linear() {}

// Widths implements learn.Strategy.
func (*ATC) Widths(dim int) []int { return []int{dim} }

// Learner implements learn.Strategy.
func (a *ATC) Learner(agent learn.Agent) (learn.Learner, error) {
	if a.Nu > 0 {
		return newAdaptiveLearner(a, agent), nil
	}
	return &atcLearner{a, agent}, nil
}

type atcLearner struct {
	*ATC
	learn.Agent
}

func (l *atcLearner) Send(s *learn.Step, out []learn.Mat) error {
	return l.Adapt(s, l.Cost, l.W, out[0])
}

func (l *atcLearner) Combine(_ *learn.Step, in learn.Inbox) error {
	in.Mix(0, l.W)
	return nil
}
