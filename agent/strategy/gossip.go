package strategy

import "github.com/psimesh/psimesh/agent/learn"

// Gossip is the randomised gossip of Boyd, Ghosh, Prabhakar and Shah. When its Poisson clock
// fires, an agent averages with a random neighbour. If it has a cost, it adapts first.
type Gossip struct{ learn.Options }

// Clock implements learn.Asynchronous.
func (*Gossip) Clock() learn.Clock { return learn.Poisson }

// Widths implements learn.Strategy.
func (*Gossip) Widths(dim int) []int { return []int{dim} }

// IgnoresWeights implements learn.Unweighted.
func (*Gossip) IgnoresWeights() {}

// Check implements learn.Checker.
func (*Gossip) Check(n learn.Network) error { return checkPairwise("gossip", n) }

// BrokenBy implements learn.Fragile.
func (*Gossip) BrokenBy(d learn.Disturbance) string {
	if d == learn.Lies {
		return ""
	}
	return "gossip keeps the agents' sum only while every answer arrives unchanged, so they may agree on another value than their mean"
}

// Learner implements learn.Strategy.
func (g *Gossip) Learner(agent learn.Agent) (learn.Learner, error) {
	return &gossipLearner{g, newPairwise(agent)}, nil
}

type gossipLearner struct {
	*Gossip
	pairwise
}

func (l *gossipLearner) Fire(s *learn.Step, out learn.Outbox) error {
	if err := l.Adapt(s, l.Cost, l.W, l.W); err != nil {
		return err
	}
	return l.ask(s, out)
}
