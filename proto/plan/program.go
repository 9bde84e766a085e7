package plan

import (
	"cmp"
	"math"
	"slices"

	"github.com/psimesh/psimesh/proto/section"
)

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

// Forever is the last round of a fault that has no end.
const Forever = math.MaxInt32

// Fault is one of the scenario's faults, with names resolved.
type Fault struct {
	Index   int    // its place in the scenario's list
	Name    string // which keys its randomness
	Section section.Packed
	// From and To are its first and last round. It never acts if To is below From.
	From, To int

	// Self says that it acts on every agent, and Links on every link. Otherwise
	// Targets lists where it acts, in rising order of agent.
	Self, Links bool
	Targets     []Target
}

// Target is where a fault acts on one agent.
type Target struct {
	Agent   int
	Self    bool  // on the agent itself
	Senders []int // on what it hears from these neighbours, in rising order
	// Basis is the agent's rows of the subspace within which a target drifts.
	// Without it all agents' targets move alike.
	Basis [][]float64
}

// For cuts f down to what one agent needs, and reports whether f acts on it at all.
func (f Fault) For(agent int) (Fault, bool) {
	i, found := slices.BinarySearchFunc(f.Targets, agent, func(t Target, k int) int { return cmp.Compare(t.Agent, k) })
	if !found {
		f.Targets = nil
		return f, f.Self || f.Links
	}
	f.Targets = f.Targets[i : i+1]
	return f, true
}

// Amendment changes some agents before they send in Round.
type Amendment struct {
	Round   int
	Changes []Change
}

// Change is one agent's whole configuration from a round on. It replaces every
// earlier Change, so the latest is all that a restored agent needs. Whatever it
// leaves empty is as the plan had it.
type Change struct {
	Agent   int
	Row     Row
	Optimum []float64
	// Lag is the age, in rounds, that Row is damped for.
	Lag float64

	// Down stops the agent from learning, and makes its payloads empty.
	Down bool
	// Unmeasured leaves a Byzantine agent's error out of the learning curve.
	Unmeasured bool
	// Restart is a round before which the agent forgets all that it has learnt.
	Restart int
	// Unheard are the neighbours that are down or cut off, in rising order. If
	// Repaired, the agent does without them; otherwise their frames are missing.
	Unheard  []int
	Repaired bool
	// Absences say which outages bring that about, for the agent to count.
	Absences []Absence

	// Faults are those that the Program lacks, and those that were ended since it was made. Where
	// both have a fault, the earlier end counts. The parts of a trace or a rolling fault share an Index.
	Faults []Fault
}

// Absence is what one outage takes from one agent, as if it were the only one.
type Absence struct {
	Fault int // its Index
	Down  bool
	Links int // how many frames the agent does not get in an exchange
}

// Tally counts what one agent sent and received. A rollback takes it back too.
// What differs between trials is their mean.
type Tally struct {
	Published    float64 // frames
	PayloadBytes float64
	LinkBytes    float64 // one trial's share of what was sent to the agent on the links that it uses
	Delivered    float64 // neighbours' frames that reached the agent, on time or late
	Dropped      float64 // neighbours' frames that faults discarded
	Overtaken    float64 // delivered frames that came no sooner than a newer one
	Missed       float64 // frames that missed a deadline of the wall clock, through no injected fault
	Late         float64 // frames that the scenario's network was too slow for, and messages that found it full

	Replaced float64 // times that the agent's own ψ stood in for a neighbour's
	Stale    float64 // times that an earlier round's ψ did
	AgeSum   float64 // the ages of those, in rounds
	MaxAge   float64
	Damped   float64 // rounds in which the agent damped its row for that age

	// Faults is indexed by Fault.Index, and may be shorter than the list.
	Faults []FaultTally
	Steady Steady
}

// Steady sums one agent's squared errors over the last rounds of a run, as means over trials.
type Steady struct {
	Rounds, FromOptimum float64
	// TargetRounds are those of FromTarget and of Excess, which is (w − w°)ᵀR(w − w°) for a regression.
	TargetRounds, FromTarget, Excess float64
}

// FaultTally counts what one fault did at one agent, in frames.
type FaultTally struct {
	Seen     float64 // frames that it could have hit
	Dropped  float64
	Delayed  float64
	DelaySum float64 // in rounds
	Altered  float64
	Stalled  float64 // rounds that the agent sat out
}
