package strategy

import "github.com/psimesh/psimesh/agent/learn"

// Extra is EXTRA of Shi, Ling, Wu and Yin, which removes the bias of dgd:
//
//	w(i+1) = (I + A) w(i) − ½ (I + A) w(i−1) − μ (∇J(w(i)) − ∇J(w(i−1)))
//
// It is computed as w ← Aw − μ (∇J(w) + c), and then c += (w − Aw)/(2μ) for the old w.
type Extra struct{ learn.Options }

// Share implements learn.Seeker.
func (*Extra) Share(_, stepSize float64) float64 { return stepSize }

// Widths implements learn.Strategy.
func (*Extra) Widths(dim int) []int { return []int{dim} }

// Linear implements learn.Linear.
func (*Extra) Linear() {}

// Check implements learn.Checker.
func (*Extra) Check(n learn.Network) error { return checkCorrectable("extra", n) }

// BrokenBy implements learn.Fragile.
func (*Extra) BrokenBy(d learn.Disturbance) string {
	return conserves("extra's corrections no longer cancel over the network", d)
}

// Learner implements learn.Strategy.
func (e *Extra) Learner(agent learn.Agent) (learn.Learner, error) {
	return &extraLearner{e, agent.W, correct(agent)}, nil
}

type extraLearner struct {
	*Extra
	w    learn.Mat
	cost *corrected
}

func (l *extraLearner) Send(_ *learn.Step, out []learn.Mat) error {
	out[0].Copy(l.w)
	return nil
}

func (l *extraLearner) Combine(s *learn.Step, in learn.Inbox) error {
	pull := s.Scratch(l.w.Dim)
	in.Mix(0, pull)
	pull.AddScaled(pull, -1, in.Own(0))
	if err := l.Adapt(s, l.cost, l.w, l.w); err != nil {
		return err
	}
	l.w.AddScaled(l.w, 1, pull)
	l.cost.correction.AddScaled(l.cost.correction, -0.5/(l.StepSizeOf(s)*float64(l.Steps())), pull)
	return nil
}
