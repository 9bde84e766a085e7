package round

import (
	"math"

	"github.com/psimesh/psimesh/agent/learn"
)

// shiftedCost is J(w − shift), which moves the target by shift whatever the task.
type shiftedCost struct {
	learn.Cost
	shift learn.Mat // empty until the target drifts
}

func (c *shiftedCost) Gradient(s *learn.Step, w, out learn.Mat) error {
	if c.shift.V != nil {
		w = c.unshifted(s, w)
	}
	return c.Cost.Gradient(s, w, out)
}

// unshifted returns the point that is to the first target as w is to the current one.
func (c *shiftedCost) unshifted(s *learn.Step, w learn.Mat) learn.Mat {
	if c.shift.V == nil {
		return w
	}
	moved := s.Scratch(w.Dim)
	moved.AddScaled(w, -1, c.shift)
	return moved
}

var alike = [][]float64{{1}}

// drift moves the target by distance·Uz, for a random unit vector z that all
// agents draw alike. The agent holds only its own rows of U.
func (m *Machine) drift(s *learn.Step, e *effect, round int, distance float64) {
	if distance == 0 {
		return
	}
	if m.cost.shift.V == nil {
		m.cost.shift = learn.NewMat(m.w.Dim, m.w.Lanes)
	}
	basis := e.basis
	if basis == nil {
		basis = alike
	}
	defer s.Reset()
	copies := m.w.Dim / len(basis) // U is basis ⊗ I
	z := s.Scratch(len(basis[0]) * copies)
	e.key.At(0, 0, round).Normals(z.V)
	stretch(z, s.Scratch(1).V, distance)
	for i, row := range basis {
		shift := m.cost.shift.Rows(i*copies, (i+1)*copies)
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
