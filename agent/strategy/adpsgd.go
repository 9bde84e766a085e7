package strategy

import "github.com/psimesh/psimesh/agent/learn"

// ADPSGD is the asynchronous decentralised SGD of Lian et al. An agent computes gradients one
// after another, at its own speed, and meanwhile averages with one neighbour at a time.
// Each gradient is therefore applied to a later estimate than it was taken at.
type ADPSGD struct{ learn.Options }

// Clock implements learn.Asynchronous.
func (*ADPSGD) Clock() learn.Clock { return learn.Steady }

// Widths implements learn.Strategy.
func (*ADPSGD) Widths(dim int) []int { return []int{dim} }

// IgnoresWeights implements learn.Unweighted.
func (*ADPSGD) IgnoresWeights() {}

// Check implements learn.Checker.
func (*ADPSGD) Check(n learn.Network) error { return checkPairwise("ad-psgd", n) }

// Learner implements learn.Strategy.
func (a *ADPSGD) Learner(agent learn.Agent) (learn.Learner, error) {
	return &adpsgdLearner{a, newPairwise(agent), agent.Arena.Mat("gradient", agent.W.Dim)}, nil
}

type adpsgdLearner struct {
	*ADPSGD
	pairwise
	gradient learn.Mat // the one that is being computed
}

func (l *adpsgdLearner) Fire(s *learn.Step, out learn.Outbox) error {
	l.W.AddScaled(l.W, -l.StepSizeOf(s), l.gradient)
	if err := l.ask(s, out); err != nil {
		return err
	}
	return l.Direction(s, l.Cost, l.W, l.gradient)
}
