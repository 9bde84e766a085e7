package strategy

import "github.com/psimesh/psimesh/agent/learn"

// CTA is combine-then-adapt diffusion:
//
//	φ_k = Σ_l A_kl w_l
//	w_k = φ_k − μ ∇J_k(φ_k)
type CTA struct{ learn.Options }

// Share implements learn.Seeker.
func (*CTA) Share(perron, stepSize float64) float64 { return perron * stepSize }

// Linear implements learn.Linear.
func (*CTA) Linear() {}

// Widths implements learn.Strategy.
func (*CTA) Widths(dim int) []int { return []int{dim} }

// Learner implements learn.Strategy.
func (c *CTA) Learner(agent learn.Agent) (learn.Learner, error) { return &ctaLearner{c, agent}, nil }

type ctaLearner struct {
	*CTA
	learn.Agent
}

func (l *ctaLearner) Send(_ *learn.Step, out []learn.Mat) error {
	out[0].Copy(l.W)
	return nil
}

func (l *ctaLearner) Combine(s *learn.Step, in learn.Inbox) error {
	in.Mix(0, l.W)
	return l.Adapt(s, l.Cost, l.W, l.W)
}
