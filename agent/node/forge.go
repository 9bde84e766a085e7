package node

import (
	"slices"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/num"
)

// forge puts the lies of adaptive attackers in the inbox. They are made here, at
// the victim, since only its inbox holds the honest values that they depend on.
func (n *Node) forge() {
	f := n.faults
	for _, active := range f.forgers {
		if slices.Contains(f.own, active) {
			continue // liars spare one another
		}
		var forged learn.Mat
		for _, i := range f.heard {
			l := &n.inbox.links[i]
			if !slices.Contains(f.links[i].passers, active) || l.dim != n.w.Dim {
				continue
			}
			if forged.V == nil {
				forged = n.inbox.scratch.Scratch(num.Sum(n.widths))
				active.Fault.(fault.Forger).Forge(n.victim(), forged)
			}
			l.values = forged.V
			n.tally.Faults[active.index].Altered++
		}
	}
}

func (n *Node) victim() fault.Victim {
	v := fault.Victim{Own: n.inbox.scratch.Scratch(num.Sum(n.widths))}
	rest := v.Own.V
	for _, own := range n.own {
		rest = rest[copy(rest, own.V):]
	}
	lies := func(active *activeFault) bool { return active.Disturbs() == learn.Lies }
	for _, i := range n.faults.heard {
		l := &n.inbox.links[i]
		weight := 1 / float64(1+len(n.faults.heard)) // blocks count alike
		if !n.inbox.row.Blocks {
			weight = n.inbox.weightIn(n.inbox.row, i)[0]
		}
		if slices.ContainsFunc(n.faults.links[i].passers, lies) {
			v.LiarsWeight += weight
		} else if l.dim == n.w.Dim {
			v.Honest = append(v.Honest, learn.Mat{Dim: v.Own.Dim, Lanes: v.Own.Lanes, V: l.values})
			v.Weights = append(v.Weights, weight)
		}
	}
	return v
}
