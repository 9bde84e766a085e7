package strategy

import (
	"errors"

	"github.com/psimesh/psimesh/agent/learn"
)

// GradientTracking steps along y, which follows the network's mean gradient:
//
//	y_k(i) = Σ_l A_kl y_l(i−1) + ∇J_k(w_k(i−1)) − ∇J_k(w_k(i−2))
//	w_k(i) = Σ_l A_kl (w_l(i−1) − μ y_l(i))
//
// It is computed as y_k = ∇J_k(w_k) + c_k, and then c_k += Σ_l A_kl y_l − y_k.
type GradientTracking struct {
	learn.Options
	Laziness
}

// Share implements learn.Seeker. All step along the one mean gradient, whatever their step sizes.
func (*GradientTracking) Share(_, _ float64) float64 { return 1 }

// Linear implements learn.Linear.
func (*GradientTracking) Linear() {}

// Widths implements learn.Strategy.
func (*GradientTracking) Widths(dim int) []int { return []int{dim, dim} }

// Check implements learn.Checker.
func (*GradientTracking) Check(n learn.Network) error {
	if n.Consensus && !n.Blocks && !n.Signed && (!n.RowStochastic || !n.ColumnStochastic) {
		return errors.New("gradient-tracking needs weights whose rows and columns all sum to 1; " +
			"use the metropolis rule or, on a directed graph, push-sum")
	}
	return nil
}

// BrokenBy implements learn.Fragile.
func (*GradientTracking) BrokenBy(d learn.Disturbance) string {
	return conserves("gradient-tracking's trackers no longer sum to the gradients", d)
}

// Learner implements learn.Strategy.
func (g *GradientTracking) Learner(agent learn.Agent) (learn.Learner, error) {
	return &trackingLearner{g, agent.W, correct(agent)}, nil
}

type trackingLearner struct {
	*GradientTracking
	w    learn.Mat
	cost *corrected
}

func (l *trackingLearner) Send(s *learn.Step, out []learn.Mat) error {
	if err := l.Direction(s, l.cost, l.w, out[1]); err != nil {
		return err
	}
	out[0].AddScaled(l.w, -l.StepSizeOf(s), out[1])
	return nil
}

func (l *trackingLearner) Combine(s *learn.Step, in learn.Inbox) error {
	l.mix(in, 0, l.w)
	change := s.Scratch(l.w.Dim)
	l.mix(in, 1, change)
	change.AddScaled(change, -1, in.Own(1))
	l.cost.correction.AddScaled(l.cost.correction, 1/float64(l.Steps()), change)
	return nil
}
