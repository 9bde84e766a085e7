package strategy

import (
	"cmp"

	"github.com/psimesh/psimesh/agent/learn"
)

// ExactDiffusion removes the bias of diffusion, under any subspace:
//
//	ψ_k(i) = w_k(i−1) − μ ∇J_k(w_k(i−1))
//	φ_k(i) = ψ_k(i) + w_k(i−1) − ψ_k(i−1)
//	w_k(i) = (φ_k(i) + Σ_l A_kl φ_l(i)) / 2
//
// It is computed as φ_k = w_k − μ (∇J_k(w_k) + c_k), and then c_k += gain·(φ_k − w_k)/μ.
type ExactDiffusion struct {
	learn.Options
	Gain float64 `json:"gain,omitempty" above:"0" max:"1" doc:"scales each change of the corrections; by default 1, and less under a time-varying fault, where 1 can be unstable"`
}

// Share implements learn.Seeker.
func (*ExactDiffusion) Share(_, stepSize float64) float64 { return stepSize }

// Linear implements learn.Linear.
func (*ExactDiffusion) Linear() {}

// Widths implements learn.Strategy.
func (*ExactDiffusion) Widths(dim int) []int { return []int{dim} }

// Check implements learn.Checker.
func (*ExactDiffusion) Check(n learn.Network) error { return checkCorrectable("exact-diffusion", n) }

// BrokenBy implements learn.Fragile.
func (*ExactDiffusion) BrokenBy(d learn.Disturbance) string {
	return conserves("exact-diffusion's corrections no longer cancel over the network", d)
}

// Learner implements learn.Strategy.
func (e *ExactDiffusion) Learner(agent learn.Agent) (learn.Learner, error) {
	return &exactLearner{e, agent.W, correct(agent)}, nil
}

type exactLearner struct {
	*ExactDiffusion
	w    learn.Mat
	cost *corrected
}

func (l *exactLearner) Send(s *learn.Step, out []learn.Mat) error {
	return l.Adapt(s, l.cost, l.w, out[0])
}

func (l *exactLearner) Combine(s *learn.Step, in learn.Inbox) error {
	pull := s.Scratch(l.w.Dim)
	in.Mix(0, pull)
	pull.AddScaled(pull, -1, in.Own(0))
	l.w.AddScaled(in.Own(0), 0.5, pull)
	l.cost.correction.AddScaled(l.cost.correction, -0.5*cmp.Or(l.Gain, 1)/(l.StepSizeOf(s)*float64(l.Steps())), pull)
	return nil
}
