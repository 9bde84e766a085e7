package plan

import "github.com/psimesh/psimesh/proto/section"

// Program is what all agents of a run have in common.
type Program struct {
	Seed        uint64
	Agents      int
	Trials      int
	Groups      int // of trials, which never meet; 0 stands for 1
	Task        section.Packed
	Strategy    section.Packed
	Compression section.Packed // its Kind is empty where frames are plain

	// SteadyFrom is the first round whose errors go into Tally.Steady, or 0 for none.
	SteadyFrom int

	Scoring Scoring
	// Peers, if set, is to how many receivers an agent sends in an exchange. It averages what comes.
	Peers int

	// Faults are the scenario's, in its order.
	Faults []Fault
	// OwnForMissing puts the agent's own ψ in place of a missing one, rather
	// than the last that it heard.
	OwnForMissing bool
	// DampStale has an agent damp its own row while what it holds is older than
	// the row was damped for.
	DampStale bool
	// Deadlines says that any frame may miss its round, as on the wall clock.
	// Its payload is then nil.
	Deadlines bool
	Timing    Timing
}

// Exchange is one sending and combining by all agents: a round, from 1, and a step within it, from 0.
type Exchange struct{ Round, Step int }
