package strategy

import "github.com/psimesh/psimesh/agent/learn"

// Median adapts, and then takes each coordinate's median over the agent and its neighbours.
type Median struct{ robust }

// Learner implements learn.Strategy.
func (m *Median) Learner(agent learn.Agent) (learn.Learner, error) {
	return &robustLearner{Options: &m.Options, Agent: agent, trim: 0.5}, nil
}
