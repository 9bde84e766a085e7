package node

import (
	"cmp"
	"math"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/num"
)

// Signed weights are stable only as a whole, so a ψ that is held for long lets
// the error grow. An agent therefore takes only a share min(1, (1 + Lag)/age) of
// its step from its own ψ to the weighted sum. The age is the mean over its
// links, by the size of their weights. This keeps AU = U.

// shareOutAges gives each link its share in that mean. The inbox's row will not do,
// since on a sequence of graphs it is that of whichever round came last.
func (n *Node) shareOutAges() {
	row := n.config.Row
	if row.Values == nil {
		row = n.planned.Row
	}
	sum := 0.0
	for i := range n.faults.links {
		state := &n.faults.links[i]
		state.share = 0
		for _, weight := range n.inbox.weightIn(row, i) {
			state.share += math.Abs(weight)
		}
		sum += state.share
	}
	for i := range n.faults.links {
		n.faults.links[i].share /= cmp.Or(sum, 1)
	}
}

// damping turns each trial's age into its factor. It returns nil if all are 1.
func (n *Node) damping(ages []float64) []float64 {
	if !n.program.DampStale {
		return nil
	}
	borne, damped := 1+n.config.Lag, 0
	for lane, age := range ages {
		damped += num.Bit[int](age > borne)
		ages[lane] = borne / max(age, borne)
	}
	if damped == 0 {
		return nil
	}
	n.tally.Damped += float64(damped) / float64(len(ages))
	return ages
}

// damp moves sum towards own, to own + factor·(sum − own).
func damp(sum, own learn.Mat, factors []float64) {
	for d := range sum.Dim {
		row, own := sum.Row(d), own.Row(d)
		for lane, factor := range factors {
			row[lane] += float64((1 - factor) * (own[lane] - row[lane]))
		}
	}
}
