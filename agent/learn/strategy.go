package learn

import "strconv"

// Strategy is a scenario's strategy section: how agents learn together.
// Its struct embeds [Options].
type Strategy interface {
	Common() *Options
	// Widths gives the size of each vector that an agent of size dim sends in a
	// round. Adapt-then-combine has {dim}, and gradient tracking {dim, dim}.
	Widths(dim int) []int
	Learner(Agent) (Learner, error)
}

// Agent is what a learner is built from.
type Agent struct {
	Index int
	Neighbourhood
	// W is the estimate. It holds the start, and the learner keeps it current by
	// writing into it: the engine measures these very numbers.
	W     Mat
	Cost  Cost
	Arena Arena
}

// Neighbourhood is what an agent knows of the graph. It is read-only.
type Neighbourhood struct {
	Agents int // in the whole network
	// Neighbours are the agents that it hears, and Receivers those that hear it,
	// in rising order. They differ only on a directed graph.
	Neighbours, Receivers []int
}

// LinkState returns state of the given size for each neighbour and receiver, by
// its index. Like all of the [Arena] it starts at zero, and is asked for once.
func (a Agent) LinkState(name string, dim int) map[int]Mat {
	state := map[int]Mat{}
	for _, others := range [][]int{a.Neighbours, a.Receivers} {
		for _, other := range others {
			if _, known := state[other]; !known {
				state[other] = a.Arena.Mat(name+" "+strconv.Itoa(other), dim)
			}
		}
	}
	return state
}

// Learner is one agent's side of a strategy. In each exchange it sends, then
// combines. A round has one exchange, unless the strategy is an [Exchanger].
type Learner interface {
	// Send writes into one Mat for each width. They hold arbitrary values on entry.
	Send(s *Step, out []Mat) error
	Combine(s *Step, in Inbox) error
}

// Addresser is a Learner that sends each receiver a message of its own, or none.
// If one learner of a strategy is an Addresser, all must be.
type Addresser interface {
	// SendTo is called after Send, for each of the agent's Receivers. On entry out
	// holds what Send wrote, which stays the agent's [Inbox.Own]. Change it, or
	// return false to send that agent nothing.
	SendTo(s *Step, to int, out []Mat) (send bool, err error)
}

// Exchanger is a Strategy whose agents send and combine several times in a
// round. [Step.Exchange] tells the exchanges apart. All have the same widths,
// and to faults and compression each is a channel of its own.
type Exchanger interface {
	// Exchanges returns a number from 1 to [MaxExchanges].
	Exchanges() int
}

// MaxExchanges is the most that a round can have.
const MaxExchanges = 100

// Exchanges returns how many exchanges each round of a strategy has.
func Exchanges(s Strategy) int {
	if exchanger, ok := s.(Exchanger); ok {
		return exchanger.Exchanges()
	}
	return max(s.Common().Combinations, 1)
}

// Inbox holds what an agent and its neighbours sent in an exchange. A slot is an
// index into the strategy's widths. Its Mats are shared, so never write to them.
type Inbox interface {
	// Mix writes the weighted sum over the agent and its neighbours, in a fixed order.
	// The weight of a neighbour that sent this agent nothing goes to its own vector.
	Mix(slot int, out Mat)
	// Own returns what the agent itself sent.
	Own(slot int) Mat
	// OwnWeight returns the weight that the agent gives itself.
	OwnWeight() Weight

	// Len is the number of neighbours that the agent hears now: not those that are
	// down or cut off, nor those that sent it nothing. The methods below take an i below Len.
	Len() int
	// Neighbour returns the index of the i-th of them.
	Neighbour(i int) int
	// Weight returns its weight as it is now, after any repair.
	Weight(i int) Weight
	// From returns its vector and, for each trial, the age of that in rounds. A
	// nil age means that all are fresh. Where a frame is lost or late, the vector
	// is an earlier one or the agent's own, and its age is above 0.
	From(i, slot int) (v Mat, age []int32)
}

// Weight is A_kl, which agent k gives to agent l.
type Weight struct {
	Scalar float64   // stands for that multiple of I; NaN where weights are blocks
	Block  []float64 // M_k × M_l by rows, and read-only; nil where weights are scalars
}

// Checker is a Strategy that makes assumptions about the network.
type Checker interface {
	// Check returns an error that names the assumption that the network breaks.
	Check(Network) error
}

// Network describes a graph, its weights and what its links carry.
type Network struct {
	Directed         bool
	OneWay           bool // some agent cannot reach some other along the links
	FewestNeighbours int
	Hub              bool // the first agent is linked both ways to all others
	Consensus        bool // the subspace is that of agreement
	Blocks           bool // weights are not all multiples of I
	Alone            bool // no agent gives a neighbour any weight
	Symmetric        bool
	Signed           bool
	RowStochastic    bool // no weight is negative, and each row sums to 1
	ColumnStochastic bool
	Compression      string // the kind, or "" where frames are plain
}

// PushesMass is a Strategy that needs only each column of the weights to sum to
// one. The usual conditions on the weights do not apply to it, only its Check.
type PushesMass interface {
	PushesMass()
}

// Unweighted is a Strategy that makes no use of the weights.
type Unweighted interface {
	IgnoresWeights()
}

// UsesWeights reports whether a strategy is neither Unweighted nor asynchronous.
func UsesWeights(s Strategy) bool {
	_, ignores := s.(Unweighted)
	return !ignores && ClockOf(s) == Synchronous
}

// Served is a Strategy in which agents learn only by way of one of them.
type Served interface {
	Server() (agent int)
}

// Fragile is a Strategy with an invariant that some faults break.
type Fragile interface {
	// BrokenBy returns a sentence for the summary that says what the
	// disturbance breaks, or "" if the strategy bears it.
	BrokenBy(Disturbance) string
}

// Disturbance is what a fault does, as a strategy sees it.
type Disturbance int

// The disturbances.
const (
	Staleness Disturbance = iota + 1 // a frame is lost or late
	Noise                            // a frame is altered by noise
	Lies                             // an agent sends what it likes
	Departure                        // an agent leaves, or the network splits
	Rewiring                         // links come and go, and the weights are repaired
)
