// Package plan holds what agents and the observer are told. It is plain data:
// the coordinator makes it, stores it in the run folder, and ships each role
// its own part and no more.
package plan

import "slices"

// Agent is all that one agent knows when the run starts.
type Agent struct {
	Index int
	Shard Shard

	// Neighbours are the agents that it hears, in rising order, and
	// NeighbourDims their sizes.
	Neighbours    []int
	NeighbourDims []int
	// Listeners hear this agent without being heard by it. Only a directed
	// graph has any. Lockstep awaits their frames as receipts, unread.
	Listeners []int
	// OneWay are the neighbours that do not hear this agent, on such a graph.
	OneWay []int
	Row    Row
	// Turns, if set, are its links in each graph of a sequence, and stand in for Row.
	Turns []Turn
	// Device and Channels, one from each neighbour, matter only in a run with a Timing.
	Device   Device
	Channels []Channel

	// Optimum is this agent's part of w*, or nil where there is none. It
	// serves to measure the error, and a strategy never sees it.
	Optimum []float64
	Tapped  bool
}

// Turn is an agent's part of one graph. Its lists of agents rise.
type Turn struct {
	From, To []int
	Weights  []float64 // of From; the rest is its own
}

// Receivers returns the agents that hear this one, in rising order.
func (a Agent) Receivers() []int {
	if len(a.Listeners)+len(a.OneWay) == 0 {
		return a.Neighbours
	}
	receivers := slices.DeleteFunc(slices.Concat(a.Neighbours, a.Listeners), func(other int) bool {
		_, oneWay := slices.BinarySearch(a.OneWay, other)
		return oneWay
	})
	slices.Sort(receivers)
	return receivers
}

// Shard is one agent's share of a task.
type Shard struct {
	Dim    int       // M_k, the size of the agent's estimate
	Values []float64 // its data, laid out as its task likes
	Target []float64 // w°_k, or nil where the task has none

	Start   []float64 // where the estimate starts, or nil to leave that to the strategy's section
	HeldOut []float64 // data of its own that it is only scored on
	Weight  float64   // by which its loss counts, or 0 for 1
}

// Row is the row of the weight matrix that one agent applies: its own weight
// first, then one for each of its neighbours in order.
type Row struct {
	// Blocks says that each weight is an M_k × M_l block, stored by rows.
	// Otherwise each is one number, which stands for that multiple of I.
	Blocks bool
	Values []float64
}
