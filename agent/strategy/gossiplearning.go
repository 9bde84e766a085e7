package strategy

import "github.com/psimesh/psimesh/agent/learn"

// GossipLearning is that of Hegedűs, Danner and Jelasity. An agent trains, and pushes its model with
// its age to a random neighbour. That one takes the mean of the two by their ages, and trains on from there.
type GossipLearning struct{ learn.Options }

// Clock implements learn.Asynchronous.
func (*GossipLearning) Clock() learn.Clock { return learn.Steady }

// Widths implements learn.Strategy.
func (*GossipLearning) Widths(dim int) []int { return []int{dim} }

// IgnoresWeights implements learn.Unweighted.
func (*GossipLearning) IgnoresWeights() {}

// Check implements learn.Checker.
func (*GossipLearning) Check(n learn.Network) error { return checkUnweighted("gossip-learning", n) }

// Learner implements learn.Strategy.
func (g *GossipLearning) Learner(agent learn.Agent) (learn.Learner, error) {
	return &agedLearner{GossipLearning: g, Agent: agent, age: &agent.Arena.Mat("age", 1).V[0]}, nil
}

type agedLearner struct {
	*GossipLearning
	learn.NoRounds
	learn.Agent
	age *float64 // the updates that the model has had
}

func (l *agedLearner) Fire(s *learn.Step, out learn.Outbox) error {
	if err := l.Adapt(s, l.Cost, l.W, l.W); err != nil {
		return err
	}
	*l.age++
	peers := out.Peers()
	if len(peers) == 0 {
		return nil
	}
	return out.Send(learn.Message{Peer: peers[s.Rand().IntN(len(peers))], Tag: *l.age, Values: l.W})
}

func (l *agedLearner) Receive(s *learn.Step, m learn.Message, _ learn.Outbox) error {
	apart := s.Scratch(l.W.Dim)
	apart.AddScaled(m.Values, -1, l.W)
	l.W.AddScaled(l.W, m.Tag/(m.Tag+*l.age), apart)
	*l.age = max(*l.age, m.Tag)
	return nil
}
