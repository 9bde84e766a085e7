package plan

import "github.com/psimesh/psimesh/proto/section"

// Program is what all agents of a run have in common.
type Program struct {
	Seed        uint64
	Trials      int
	Task        section.Packed
	Strategy    section.Packed
	Compression section.Packed // its Kind is empty where frames are plain
}

// Amendment changes some agents before they send in Round.
type Amendment struct {
	Round   int
	Changes []Change
}

// Change is one agent's whole standing from a round on. It replaces every
// earlier Change, so the latest is all that a restored agent needs.
type Change struct {
	Agent   int
	Row     Row
	Optimum []float64
}

// Tally counts what one agent sent and received. A rollback takes it back too.
type Tally struct {
	Published    float64 // frames
	PayloadBytes float64
	Delivered    float64 // neighbours' frames used
	Dropped      float64 // neighbours' frames that faults discarded, as a mean over trials
}
