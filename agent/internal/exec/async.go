package exec

import (
	"fmt"
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/num"
	"github.com/psimesh/psimesh/proto/section"
)

// Besides an agent's index, a program may name these as where its message goes.
const (
	toNobody   = -1
	toEveryone = -2
)

// Clock implements learn.Asynchronous.
func (x *strategy) Clock() learn.Clock {
	return map[string]learn.Clock{"": learn.Synchronous, "steady": learn.Steady, "poisson": learn.Poisson}[x.ClockKind]
}

func (x *strategy) checkClock() error {
	if x.ClockKind != "" && (x.Addressed || x.Mixes || x.ExchangeCount > 1) {
		return section.Errorf("clock", "asynchronous agents have no rounds, and so no use for `addressed`, `mixes` or `exchanges`")
	}
	return x.needArrays(map[string]bool{"clock": x.ClockKind != ""})
}

// asyncLearner is one agent's side of a strategy that has a clock.
type asyncLearner struct{ *arrayLearner }

// outgoing is the message with which a program may answer.
type outgoing struct {
	to, tag [1]float64
	values  learn.Mat
}

// Fire implements learn.Reactor.
func (l asyncLearner) Fire(s *learn.Step, out learn.Outbox) error { return l.react(s, nil, out) }

// Receive implements learn.Reactor.
func (l asyncLearner) Receive(s *learn.Step, m learn.Message, out learn.Outbox) error {
	return l.react(s, &m, out)
}

// react answers a message or, without one, the clock.
func (l asyncLearner) react(s *learn.Step, m *learn.Message, out learn.Outbox) error {
	gradient, err := l.gradient(s, l.wantsGradient(m))
	if err != nil {
		return err
	}
	j, r := l.reactJob(s, m, gradient, out.Peers())
	if err := l.do(j); err != nil {
		return err
	}
	peers := []int{int(r.to[0])}
	switch {
	case r.to[0] == toNobody:
		return nil
	case r.to[0] == toEveryone:
		peers = out.Peers()
	case r.to[0] != float64(peers[0]):
		return fmt.Errorf("the strategy sent a message to %g, which is no agent's index", r.to[0])
	}
	for _, peer := range peers {
		if err := out.Send(learn.Message{Peer: peer, Tag: r.tag[0], Values: r.values}); err != nil {
			return err
		}
	}
	return nil
}

func (l asyncLearner) wantsGradient(m *learn.Message) bool {
	return l.Gradients == "every" || m == nil && l.Gradients != "none"
}

func (l asyncLearner) reactJob(s *learn.Step, m *learn.Message, gradient learn.Mat, peers []int) (*job, *outgoing) {
	j := l.job(s, "fire")
	if m != nil {
		j = l.job(s, "receive")
		j.addStack("message", reads, m.Values)
		j.add("sender", reads, nil, []float64{float64(m.Peer)})
		j.add("tag", reads, nil, []float64{m.Tag})
	}
	j.addDraws(s, l.Draws)
	if gradient.V != nil {
		j.addStack("gradient", reads, gradient)
	}
	peer := toNobody
	if len(peers) > 0 {
		peer = peers[s.Rand().IntN(len(peers))]
	}
	j.add("peer", reads, nil, []float64{float64(peer)})
	j.add("seconds", reads, nil, []float64{s.Seconds})
	j.add("firings", reads, nil, []float64{float64(s.Firings)})
	if l.EachNeighbour {
		reachable := make([]float64, len(l.links))
		for i, other := range l.links {
			reachable[i] = num.Bit[float64](slices.Contains(peers, other))
		}
		j.add("reachable", reads, []int{len(reachable)}, reachable)
	}
	r := &outgoing{values: s.Scratch(l.width())}
	j.addStack("send", writes, r.values)
	j.add("to", writes, nil, r.to[:])
	j.add("send_tag", writes, nil, r.tag[:])
	return j, r
}

// probeAsynchronous returns notes on a fire or a receive whose answers vary.
func (c *child) probeAsynchronous(agents int, learner func(i int) (*arrayLearner, *learn.Step, madeUpInbox)) (notes []string, err error) {
	for _, op := range []string{"fire", "receive"} {
		found, err := c.probe("strategy's "+op, agents, func(i int) *job {
			synchronous, s, _ := learner(i)
			l := asyncLearner{synchronous}
			s.Seconds, s.Firings = 1, 1
			var m *learn.Message
			if op == "receive" {
				m = &learn.Message{Peer: append(l.links, l.Index)[0], Tag: 1, Values: madeUp(l.Index, "message", l.width())}
			}
			var gradient learn.Mat
			if l.wantsGradient(m) {
				gradient = madeUp(l.Index, "gradient", l.W.Dim)
			}
			j, _ := l.reactJob(s, m, gradient, l.links)
			return j
		})
		if err != nil {
			return nil, err
		}
		notes = append(notes, found...)
	}
	return notes, nil
}
