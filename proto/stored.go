package proto

import "github.com/psimesh/psimesh/proto/plan"

// Format is the version of what a run folder stores.
const Format = 2

// Checkpoint is a lockstep run after one round, but for its members' states.
type Checkpoint struct {
	Round      int
	Recoveries int
	Curve      []Point
	// Order says whose each stored state is: an agent's, or the Observer's.
	Order []int
}

// Point is one of the learning curve's.
type Point struct {
	Round, Rounds            int
	MSD, MSDTarget           float64
	StdError, StdErrorTarget float64
	Seconds                  float64
	Scores                   map[string]float64
}

// Repair is the weights that were found for an outage.
type Repair struct {
	Outage  uint64 // a hash of what is absent
	Rows    []plan.Row
	Message string
}
