package proto

import "github.com/psimesh/psimesh/proto/plan"

// Report is one message of a member's stream to the coordinator.
type Report struct {
	Epoch     uint32    // 0 where it holds only logs
	Round     int       // every agent of this host has combined it
	Samples   []float64 // plan.Samples and plan.Scores, end to end
	Snapshots []Snapshot
	Journal   *Journal // on the wall clock

	// Estimate is the observer's so far, for estimate.DecodeResult, and Recorded
	// its rows of taps, where the scenario keeps them.
	Estimate []byte
	Recorded []float64

	// These count the transport's own troubles since the previous report.
	Resent, Overflowed int64

	Failure string
	Logs    []byte // JSON lines
}

// Snapshot answers a SnapshotRequest, for one agent or for the observer.
type Snapshot struct {
	Agent   int // or Observer
	Request SnapshotRequest
	State   []byte
	Final   *Final
}

// Final is what an agent ends with.
type Final struct {
	Hash     uint64
	Estimate []float64
	// Unshifted is the estimate without the target's drift, and so fit for the task's own data. It is empty if there was none.
	Unshifted []float64
	Tally     plan.Tally
}
