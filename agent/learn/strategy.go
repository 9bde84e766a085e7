package learn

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
	// W is the estimate. It holds the start, and the learner keeps it current.
	W     Mat
	Cost  Cost
	Arena Arena
}

// Learner is one agent's side of a strategy. Each round it sends, then combines.
type Learner interface {
	// Send fills one Mat for each width. They hold arbitrary values on entry.
	Send(s *Step, out []Mat) error
	Combine(s *Step, in Inbox) error
}

// Inbox holds what an agent and its neighbours sent in a round. A slot is an
// index into the strategy's widths. Its Mats are shared, so never write to them.
type Inbox interface {
	// Mix writes the weighted sum over the agent and its neighbours, in a fixed order.
	Mix(slot int, out Mat)
	// Own returns what the agent itself sent.
	Own(slot int) Mat
	// Len is the number of neighbours that the agent hears now.
	Len() int
	// From returns one neighbour's vector and, for each trial, its age in
	// rounds. A nil age means that all are fresh.
	From(neighbour, slot int) (v Mat, age []int32)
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
