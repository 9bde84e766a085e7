package plan

import (
	"cmp"
	"math"
	"slices"

	"github.com/psimesh/psimesh/proto/section"
)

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
