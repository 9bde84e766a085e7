package proto

import (
	"time"

	"github.com/psimesh/psimesh/proto/plan"
)

// Order is one message of the coordinator's stream to a member. One field is set.
type Order struct {
	Start   *Start
	Advance *Advance
	Trace   *Trace
}

// Start begins an epoch, and ends the one before. A member that is ready sends
// a Report, and then waits for an Advance.
type Start struct {
	Epoch     uint32
	Round     int // the last round that is already done
	Placement Placement
	Clock     *Clock // nil in lockstep
	// States has the saved state of each of a host's agents, or the observer's
	// one. It is nil, or an entry is empty, where nothing has been learnt.
	States [][]byte

	// For a host.
	Program  plan.Program
	Agents   []plan.Agent
	Names    []string
	Changes  []plan.Change // those in force
	TapFrom  int
	TapState bool

	// For the observer.
	Observer *plan.Observer
}

// Clock puts an epoch on the wall clock. It holds durations and no time of day,
// so machines' clocks need not agree.
type Clock struct {
	Period, Deadline time.Duration
	SavePeriod       time.Duration // how often a member sends its state
	Last             int           // the round to stop after, or 0
	// Incarnation tells this process from others that have held its slot.
	Incarnation uint16
}

// Rounds returns how many rounds it takes to cover d.
func (c Clock) Rounds(d time.Duration) int { return int((d + c.Period - 1) / c.Period) }

// Advance lets agents run through the round Horizon. All that it carries lies
// at or past the previous horizon, so it finds no agent beyond it. On the wall
// clock nothing holds agents back, and the first Horizon is a round that has begun.
type Advance struct {
	Horizon    int
	Amendments []plan.Amendment
	Snapshot   *SnapshotRequest
	Watches    []Watch
	// ObserverAway keeps hosts on the wall clock from sending taps that no one reads.
	ObserverAway bool
}

// SnapshotRequest asks everyone how they stand after a round.
type SnapshotRequest struct {
	Round int
	Save  bool // with their state, for a checkpoint
	Stop  bool // with their result, and then to go no further
}

// Watch is credit for an outside observer: taps of some rounds, published once
// and never awaited.
type Watch struct {
	ID       uint64
	Agents   []int
	From, To int
	State    bool
}

// ObserversWatch is the ID of the watch that feeds the scenario's own observer.
const ObserversWatch = 0

// Trace turns one agent's log line for each exchange on or off.
type Trace struct {
	Agent int
	On    bool
	// Neighbours gives their names, in order, since a host knows only those of its own agents.
	Neighbours []string
}
