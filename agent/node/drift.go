package node

import (
	"math"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/kernel"
)

// agentCost is the cost as a strategy gets it: J(w − shift), which moves the
// target by shift whatever the task, on the task's own random numbers.
type agentCost struct {
	learn.Cost
	shift learn.Mat // empty until the target drifts

	gradients int // taken since their time was last counted
}

func (c *agentCost) Gradient(s *learn.Step, w, out learn.Mat) error {
	c.gradients++
	stream := s.Stream
	s.Stream = ""
	w.V = c.unshifted(s, w.V)
	err := c.Cost.Gradient(s, w, out)
	s.Stream = stream
	return err
}

// Penalty implements learn.Penalised. Once the target drifts the penalty moves with
// it, and acts through its subgradient.
func (c *agentCost) Penalty() learn.Penalty {
	if c.shift.V != nil {
		return learn.Penalty{}
	}
	return learn.PenaltyOf(c.Cost)
}

// unshifted returns the point that is to the first target as w is to the current one.
func (c *agentCost) unshifted(s *learn.Step, w []float64) []float64 {
	if c.shift.V == nil {
		return w
	}
	moved := s.Scratch(c.shift.Dim).V
	kernel.AddScaled(moved, w, -1, c.shift.V)
	return moved
}

// Unshifted returns a copy of the estimate without the target's drift, or nil if there was none.
func (n *Node) Unshifted() []float64 {
	if n.cost.shift.V == nil {
		return nil
	}
	return n.cost.unshifted(&learn.Step{Lanes: n.w.Lanes}, n.w.V)
}

// catchUpWithDrift makes this round's move, and those of any rounds that were skipped.
func (n *Node) catchUpWithDrift(s *learn.Step, active *activeFault, drifter fault.Drifter) {
	moved := &n.faults.memories[active.index][0]
	for round := max(int(*moved)+1, active.from); round <= min(s.Round, active.to); round++ {
		n.drift(s, active, round, drifter.Distance(round))
		*moved = int32(round)
	}
}

var alike = [][]float64{{1}}

// drift moves the target by distance·Uz, for a random unit vector z that all
// agents draw alike. The agent holds only its own rows of U.
func (n *Node) drift(s *learn.Step, active *activeFault, round int, distance float64) {
	if distance == 0 {
		return
	}
	if n.cost.shift.V == nil {
		n.cost.shift = learn.NewMat(n.w.Dim, n.w.Lanes)
	}
	basis := active.basis
	if basis == nil {
		basis = alike
	}
	defer s.Reset()
	copies := n.w.Dim / len(basis) // U is basis ⊗ I
	z := s.Scratch(len(basis[0]) * copies)
	active.keys[0].At(0, 0, round).Normals(z.V)
	stretch(z, s.Scratch(1).V, distance)
	for i, row := range basis {
		shift := n.cost.shift.Rows(i*copies, (i+1)*copies)
		for p, u := range row {
			shift.AddScaled(shift, u, z.Rows(p*copies, (p+1)*copies))
		}
	}
}

// stretch gives each trial's vector the length.
func stretch(z learn.Mat, factors []float64, length float64) {
	clear(factors)
	for d := range z.Dim {
		for lane, v := range z.Row(d) {
			factors[lane] += float64(v * v)
		}
	}
	for lane, square := range factors {
		factors[lane] = length / math.Sqrt(max(square, math.SmallestNonzeroFloat32))
	}
	for d := range z.Dim {
		row := z.Row(d)
		for lane, factor := range factors {
			row[lane] *= factor
		}
	}
}
