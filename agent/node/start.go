package node

import (
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto/plan"
)

const startStream = "start"

// setStart gives w, which is zero, its value before round 1.
func (n *Node) setStart(w learn.Mat) error {
	switch start := n.program.strategy.Common().Start; {
	case start == learn.StartOptimum:
		w.Fill(n.planned.Optimum)
	case n.start != nil:
		w.Fill(n.start)
	case start == learn.StartRandom:
		scratch := n.program.borrowScratch(n.index, plan.Exchange{}, startStream)
		defer n.program.scratches.Put(scratch)
		if starter, ok := n.cost.Cost.(learn.Starter); ok {
			return starter.Start(&scratch.Step, w)
		}
		scratch.Common().Normals(w.V)
	}
	return nil
}
