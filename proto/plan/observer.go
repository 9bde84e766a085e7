package plan

// What a tap copies.
const (
	TapsPsi   = "psi"   // ψ as sent: what an eavesdropper gets
	TapsState = "state" // ψ as sent, and w after combining
)

// Observer is all that an observer may know. Nothing in it tells which agents
// are linked.
type Observer struct {
	Agents []int    `json:"agents"` // the tapped agents, in rising order
	Names  []string `json:"names"`
	Dims   []int    `json:"dims"`
	Trials int      `json:"trials"`

	Taps      string `json:"taps"`
	Estimator string `json:"estimator"`
	// FromRound is the first round used. Earlier ones are transient.
	FromRound int `json:"from_round"`
	// Level is the chance of any false link.
	Level float64 `json:"level"`
	// Window is the rounds by which the search for changes slides. 0 leaves it to the observer.
	Window int `json:"window,omitempty"`
	// Lags is the longest delay that is sought in recorded series. 0 leaves it to the data.
	Lags int `json:"lags,omitempty"`
	// Record passes the taps on to the coordinator, which keeps them.
	Record bool `json:"record,omitempty"`

	// Blocks says that weights are full blocks, so that coordinates cannot be pooled.
	Blocks bool `json:"blocks,omitempty"`
	// Directed says that links are ordered pairs.
	Directed bool `json:"directed,omitempty"`
	// Autoregressive says that ψ follows y_n = A y_{n-1} + x_n with white x,
	// the model of the tomography paper.
	Autoregressive bool `json:"autoregressive,omitempty"`
	// Adapts says that agents send ψ = w + their own step and then set w to a
	// weighted sum of such ψ, as adapt-then-combine does.
	Adapts bool `json:"adapts,omitempty"`
	// Diffuses says that agents exchange values once a round, with their neighbours
	// alone. Autoregressive and Adapts each imply it.
	Diffuses bool `json:"diffuses,omitempty"`
	// Asynchronous says that agents act on their own clocks, so that no link has a weight.
	Asynchronous bool `json:"asynchronous,omitempty"`
	// Memory says that what an agent sends depends on more than its w and fresh data.
	Memory bool `json:"memory,omitempty"`
	// Nonlinear says that how agents combine values depends on those values.
	Nonlinear bool `json:"nonlinear,omitempty"`
	// Disturbed says that faults may act, and SharedNoise that something moves all agents at once.
	Disturbed   bool `json:"disturbed,omitempty"`
	SharedNoise bool `json:"shared_noise,omitempty"`
	// Jumps lists the rounds in which the target jumps, and SettleRounds is how long agents take to follow, or 0 if that is unknown.
	Jumps        []int `json:"jumps,omitempty"`
	SettleRounds int   `json:"settle_rounds,omitempty"`
	// CommonPath says that all trials may go on moving alike, as when they track one series.
	CommonPath bool `json:"common_path,omitempty"`
	// LongestStall is how many rounds in a row an agent may sit out, keeping its w.
	LongestStall int `json:"longest_stall,omitempty"`
	// Late says that some links never deliver within the round. Each link's quickest
	// frames are then from LeastDelay to MostDelay rounds late, if those are known.
	Late       bool `json:"late,omitempty"`
	LeastDelay int  `json:"least_delay,omitempty"`
	MostDelay  int  `json:"most_delay,omitempty"`
	// Unsettled says that much of the transient is left at FromRound.
	Unsettled bool `json:"unsettled,omitempty"`
	// Complete says that every agent is tapped, so that none is hidden.
	Complete bool `json:"complete,omitempty"`
	// Recorded says that the series come from a file, and that nothing is known
	// of the system: they may trend, and may mix faster than they were sampled.
	Recorded bool `json:"recorded,omitempty"`
}
