package plan

// What a tap copies.
const (
	TapsPsi   = "psi"   // ψ as sent: what an eavesdropper gets
	TapsState = "state" // ψ as sent, and w after combining
)

// Observer is all that an observer may know. Nothing in it tells which agents
// are linked.
type Observer struct {
	Agents []int // the tapped agents, in rising order
	Names  []string
	Dims   []int
	Trials int

	Taps      string
	Estimator string
	FromRound int     // earlier rounds are transient, and are left out
	Level     float64 // the chance of any false link
	Window    int     // the rounds by which the search for changes slides; 0 leaves it to the observer
	Record    bool    // pass the taps on to the coordinator, which keeps them

	Blocks   bool // weights are full blocks, so coordinates cannot be pooled
	Directed bool // links are ordered pairs
	// Autoregressive says that ψ follows y_n = A y_{n-1} + x_n with white x,
	// the model of the tomography paper.
	Autoregressive bool
	// Adapts says that agents send ψ = w + their own step and then set w to a
	// weighted sum of such ψ, as adapt-then-combine does.
	Adapts bool
	// Late says that some values are combined rounds after they were sent, and
	// Unsettled that much of the transient is left at FromRound.
	Late, Unsettled bool
	// Complete says that every agent is tapped, so that none is hidden.
	Complete bool
	// Recorded says that the series come from a file, and that nothing is known
	// of the system: they may trend, and may mix faster than they were sampled.
	Recorded bool
}
