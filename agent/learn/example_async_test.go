package learn_test

import (
	"fmt"

	"github.com/psimesh/psimesh/agent/learn"
)

// chatter is an asynchronous strategy. Whenever its clock fires, an agent adapts and tells
// all its neighbours. Whenever it hears from one, it moves half the way there.
type chatter struct{ learn.Options }

func (*chatter) Clock() learn.Clock   { return learn.Poisson }
func (*chatter) Widths(dim int) []int { return []int{dim} }

func (c *chatter) Learner(agent learn.Agent) (learn.Learner, error) {
	return chatterLearner{chatter: c, Agent: agent}, nil
}

type chatterLearner struct {
	*chatter
	learn.Agent
	learn.NoRounds
}

func (l chatterLearner) Fire(s *learn.Step, out learn.Outbox) error {
	if err := l.Adapt(s, l.Cost, l.W, l.W); err != nil {
		return err
	}
	for _, peer := range out.Peers() {
		if err := out.Send(learn.Message{Peer: peer, Values: l.W}); err != nil {
			return err
		}
	}
	return nil
}

func (l chatterLearner) Receive(s *learn.Step, m learn.Message, _ learn.Outbox) error {
	apart := s.Scratch(l.W.Dim)
	apart.AddScaled(m.Values, -1, l.W)
	l.W.AddScaled(l.W, 0.5, apart)
	return nil
}

// printer is an outbox with two peers.
type printer struct{}

func (printer) Peers() []int { return []int{1, 2} }

func (printer) Send(m learn.Message) error {
	_, err := fmt.Println(m.Values.V, "to", m.Peer)
	return err
}

// A strategy with a Clock builds learners that fire and receive. Test it with package learntest.
func ExampleReactor() {
	w, step := learn.NewMat(1, 1), &learn.Step{Round: 1, Lanes: 1}
	learner, _ := (&chatter{learn.Options{StepSize: 0.25}}).Learner(learn.Agent{W: w, Cost: distance{target: []float64{8}}})
	reactor := learner.(learn.Reactor)
	_ = reactor.Fire(step, printer{})
	_ = reactor.Receive(step, learn.Message{Peer: 1, Values: learn.Mat{Dim: 1, Lanes: 1, V: []float64{6}}}, printer{})
	fmt.Println(w.V)
	// Output:
	// [2] to 1
	// [2] to 2
	// [4]
}
