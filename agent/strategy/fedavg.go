package strategy

import (
	"errors"
	"math"
	"sync/atomic"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/num"
)

// FedAvg is federated averaging, of McMahan et al. The first agent is the server, and a client too.
// In a round's first exchange the sampled clients take their local steps, and send it the result.
// In the second it sends their mean to all, so that every agent's estimate is the global model.
type FedAvg struct {
	learn.Options
	Clients float64 `json:"clients" above:"0" max:"1" doc:"the share of the agents that is sampled in each round, rounded, and at least one"`

	latest atomic.Pointer[sample]
}

const (
	server = 0
	upload = 0 // the first exchange
)

// Share implements learn.Seeker.
func (*FedAvg) Share(_, stepSize float64) float64 { return stepSize }

// Widths implements learn.Strategy.
func (*FedAvg) Widths(dim int) []int { return []int{dim} }

// Exchanges implements learn.Exchanger.
func (*FedAvg) Exchanges() int { return 2 }

// IgnoresWeights implements learn.Unweighted.
func (*FedAvg) IgnoresWeights() {}

// Server implements learn.Served.
func (*FedAvg) Server() int { return server }

// Check implements learn.Checker.
func (*FedAvg) Check(n learn.Network) error {
	if !n.Hub {
		return errors.New("fedavg needs the first agent, its server, to be linked both ways to all others; use graph: {kind: star}")
	}
	return checkUnweighted("fedavg", n)
}

// Learner implements learn.Strategy.
func (f *FedAvg) Learner(agent learn.Agent) (learn.Learner, error) {
	return &fedLearner{FedAvg: f, Agent: agent}, nil
}

type fedLearner struct {
	*FedAvg
	learn.Agent
	sampled bool // in this round
}

// sample is one round's clients.
type sample struct {
	seed   uint64
	round  int
	chosen []bool // by agent
}

// clients returns the round's. All agents would draw the same, so those of one host draw it once.
func (l *fedLearner) clients(s *learn.Step) []bool {
	if latest := l.latest.Load(); latest != nil && latest.seed == s.Seed && latest.round == s.Round {
		return latest.chosen
	}
	uniforms, chosen := make([]float64, l.Agents), make([]bool, l.Agents)
	common := learn.Step{Seed: s.Seed, Round: s.Round, Stream: "clients"}
	common.Uniforms(uniforms)
	wanted := max(1, math.Round(l.Clients*float64(l.Agents)))
	for k, u := range uniforms {
		chosen[k] = u*float64(l.Agents-k) < wanted
		wanted -= num.Bit[float64](chosen[k])
	}
	l.latest.Store(&sample{s.Seed, s.Round, chosen})
	return chosen
}

func (l *fedLearner) Send(s *learn.Step, out []learn.Mat) error {
	if s.Exchange == upload {
		l.sampled = l.clients(s)[l.Index]
		if l.sampled {
			return l.Adapt(s, l.Cost, l.W, out[0])
		}
	}
	out[0].Copy(l.W)
	return nil
}

func (l *fedLearner) SendTo(s *learn.Step, to int, _ []learn.Mat) (bool, error) {
	if s.Exchange == upload {
		return l.sampled && to == server, nil
	}
	return l.Index == server, nil
}

func (l *fedLearner) Combine(s *learn.Step, in learn.Inbox) error {
	switch {
	case s.Exchange == upload && l.Index == server:
		l.average(s, in)
	case s.Exchange != upload && in.Len() > 0 && in.Neighbour(0) == server:
		global, _ := in.From(0, 0)
		l.W.Copy(global)
	}
	return nil
}

func (l *fedLearner) average(s *learn.Step, in learn.Inbox) {
	sum, sampled := s.Scratch(l.W.Dim), l.clients(s)
	clear(sum.V)
	clients := num.Bit[float64](sampled[server])
	sum.AddScaled(sum, clients, in.Own(0))
	for i := range in.Len() {
		if sampled[in.Neighbour(i)] {
			model, _ := in.From(i, 0)
			sum.AddScaled(sum, 1, model)
			clients++
		}
	}
	if clients > 0 {
		clear(l.W.V)
		l.W.AddScaled(l.W, 1/clients, sum)
	}
}
