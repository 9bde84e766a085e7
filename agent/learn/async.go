package learn

import "errors"

// Asynchronous is a Strategy whose agents act on their own clocks, and wait for no one.
// Its learners are a [Reactor]. All trials share the clocks, and the fate of each message.
type Asynchronous interface {
	Clock() Clock
}

// Clock says when an agent's clock fires. On average that is once in the time that it needs for its local steps.
type Clock int

// The clocks.
const (
	Synchronous Clock = iota // it has none, and works in rounds
	Steady                   // at even intervals
	Poisson                  // at random, without memory
)

// ClockOf returns the clock of a strategy's agents.
func ClockOf(s Strategy) Clock {
	if async, ok := s.(Asynchronous); ok {
		return async.Clock()
	}
	return Synchronous
}

// Reactor is one agent's side of an [Asynchronous] strategy. Embed [NoRounds] to make it a [Learner].
type Reactor interface {
	// Fire is called when the agent's clock fires.
	Fire(s *Step, out Outbox) error
	// Receive is called for each message, in the order of arrival.
	Receive(s *Step, m Message, out Outbox) error
}

// Message goes from one agent to another.
type Message struct {
	// Peer is the agent that it goes to or, in Receive, that it came from.
	Peer int
	// Tag is the strategy's own. No fault changes it.
	Tag float64
	// Values are the strategy's widths, stacked. They are valid only during the call.
	Values Mat
}

// Outbox is where an agent sends.
type Outbox interface {
	// Peers are the agent's Receivers, without those that are down or cut off. The list is read-only.
	Peers() []int
	// Send copies a message, and fails if its Peer is none of the agent's Receivers.
	Send(Message) error
}

// NoRounds gives a [Reactor] the methods of a [Learner], which the engine never calls on it.
type NoRounds struct{}

var errNoRounds = errors.New("the learner has no rounds, so its strategy must be learn.Asynchronous")

// Send implements Learner.
func (NoRounds) Send(*Step, []Mat) error { return errNoRounds }

// Combine implements Learner.
func (NoRounds) Combine(*Step, Inbox) error { return errNoRounds }
