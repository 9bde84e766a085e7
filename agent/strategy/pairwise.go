package strategy

import (
	"fmt"

	"github.com/psimesh/psimesh/agent/learn"
)

// pairwise averages an agent's estimate with one neighbour's, over links that take time, and
// locks no one. Think of an estimate as two halves. The agent that asks offers one of them, and
// gets a half of its peer's for it. Until then it answers others with its other half. Every
// estimate so stays a mean of earlier ones, and their sum is kept.
type pairwise struct {
	learn.NoRounds
	learn.Agent
	offered learn.Mat // the estimate when it last asked
	times   learn.Mat // only the first trial's are used
}

// The rows of pairwise.times.
const (
	askedAt   = iota // or 0 while no answer is awaited
	roundTrip        // the longest so far
	timeouts
	postponed // 1 if the clock has fired meanwhile
	timeRows
)

func newPairwise(agent learn.Agent) pairwise {
	return pairwise{Agent: agent, offered: agent.Arena.Mat("offered", agent.W.Dim), times: agent.Arena.Mat("times", timeRows)}
}

func (p *pairwise) time(row int) *float64 { return &p.times.Row(row)[0] }

// ask begins an exchange with a random neighbour, as soon as the last one is over. A request's tag is its time, and an answer's minus that.
func (p *pairwise) ask(s *learn.Step, out learn.Outbox) error {
	if *p.time(askedAt) > 0 {
		if s.Seconds-*p.time(askedAt) <= p.patience(s) {
			*p.time(postponed) = 1
			return nil
		}
		*p.time(timeouts)++
	}
	*p.time(askedAt) = 0
	*p.time(postponed) = 0
	peers := out.Peers()
	if len(peers) == 0 {
		return nil
	}
	*p.time(askedAt) = s.Seconds
	p.offered.Copy(p.W)
	return out.Send(learn.Message{Peer: peers[s.Rand().IntN(len(peers))], Tag: s.Seconds, Values: p.W})
}

// patience is how long an answer may take before it counts as lost. Until one has come, it grows with each timeout.
func (p *pairwise) patience(s *learn.Step) float64 {
	if longest := *p.time(roundTrip); longest > 0 {
		return 2 * longest
	}
	const firstFirings = 8
	wait := firstFirings * s.Seconds / float64(s.Firings)
	return wait * (1 + *p.time(timeouts)) * (1 + *p.time(timeouts))
}

// Receive implements learn.Reactor. An answer is what the peer gave up, so even a late one keeps the sum.
func (p *pairwise) Receive(s *learn.Step, m learn.Message, out learn.Outbox) error {
	if m.Tag < 0 {
		return p.takeAnswer(s, m, out)
	}
	given := s.Scratch(p.W.Dim)
	given.AddScaled(p.W, -1, m.Values)
	if *p.time(askedAt) > 0 {
		// The half that is free is 2w − offered.
		given.AddScaled(given, 1, p.W)
		given.AddScaled(given, -1, p.offered)
	}
	given.AddScaled(given, -0.5, given)
	p.W.AddScaled(p.W, -1, given)
	return out.Send(learn.Message{Peer: m.Peer, Tag: -m.Tag, Values: given})
}

func (p *pairwise) takeAnswer(s *learn.Step, m learn.Message, out learn.Outbox) error {
	p.W.AddScaled(p.W, 1, m.Values)
	*p.time(roundTrip) = max(*p.time(roundTrip), s.Seconds+m.Tag)
	if -m.Tag != *p.time(askedAt) {
		return nil
	}
	*p.time(askedAt) = 0
	if *p.time(postponed) == 0 {
		return nil
	}
	return p.ask(s, out)
}

func checkPairwise(name string, n learn.Network) error {
	if n.Directed {
		return fmt.Errorf("%s averages in pairs, so its links must go both ways; on a directed graph use gossip-learning", name)
	}
	return checkUnweighted(name, n)
}
