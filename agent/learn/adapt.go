package learn

import (
	"math"

	"github.com/psimesh/psimesh/internal/kernel"
)

// Adapt sets out to w − μ∇J(w), with the agent's step size for the round and
// the local steps. It may be given w itself as out.
func (o *Options) Adapt(s *Step, cost Cost, w, out Mat) error {
	var direction Mat // set field by field, since copying a whole Mat takes longer than a small step
	direction.Dim = w.Dim
	direction.Lanes = s.Lanes
	direction.V = s.floats(w.Dim * s.Lanes)
	if err := o.Direction(s, cost, w, direction); err != nil {
		return err
	}
	kernel.AddScaled(out.V, w.V, -o.StepSizeOf(s), direction.V)
	return nil
}

// Direction writes to out the gradient at w or, with local steps, the sum of
// the gradients along them. Either way, w − μ·out is where they end. The steps
// on a [Penalised] cost are proximal.
func (o *Options) Direction(s *Step, cost Cost, w, out Mat) error {
	if err := o.gradient(s, cost, w, out); err != nil || o.LocalSteps <= 1 {
		return err
	}
	return o.addLocalSteps(s, cost, w, out)
}

func (o *Options) addLocalSteps(s *Step, cost Cost, w, out Mat) error {
	at, gradient := s.Scratch(w.Dim), s.Scratch(w.Dim)
	mu, used := o.StepSizeOf(s), s.used
	for range o.LocalSteps - 1 {
		s.Draw++
		s.used = used // the last gradient's scratch memory is free again
		at.AddScaled(w, -mu, out)
		if err := o.gradient(s, cost, at, gradient); err != nil {
			return err
		}
		out.AddScaled(out, 1, gradient)
	}
	return nil
}

// gradient is the cost's own or, under a penalty, the gradient mapping (w − prox(w − μg))/μ.
// Unlike a subgradient, that vanishes at the minimiser.
func (o *Options) gradient(s *Step, cost Cost, w, out Mat) error {
	if err := cost.Gradient(s, w, out); err != nil {
		return err
	}
	penalty := PenaltyOf(cost)
	if penalty.L1 == 0 {
		return nil
	}
	mu := o.StepSizeOf(s)
	for i, v := range w.V[:penalty.Entries*w.Lanes] {
		smooth := out.V[i] - penalty.slope(v)
		out.V[i] = smooth + min(max(v/mu-smooth, -penalty.L1), penalty.L1)
	}
	return nil
}

// Penalty is L1·‖w‖₁, over the first Entries of w.
type Penalty struct {
	L1      float64
	Entries int
}

// Penalised is a Cost with a Penalty. Its Gradient includes a subgradient of the
// penalty, so that any strategy heeds it, and its ExpectedGradient does not.
type Penalised interface {
	Penalty() Penalty
}

// PenaltyOf returns the cost's Penalty, which is zero if it has none.
func PenaltyOf(cost Cost) Penalty {
	if penalised, ok := cost.(Penalised); ok {
		return penalised.Penalty()
	}
	return Penalty{}
}

// AddSubgradient adds L1·sign(w) to out.
func (p Penalty) AddSubgradient(w, out Mat) {
	if p.L1 == 0 {
		return
	}
	for i, v := range w.V[:p.Entries*w.Lanes] {
		out.V[i] += p.slope(v)
	}
}

func (p Penalty) slope(v float64) float64 {
	if v == 0 {
		return 0
	}
	return math.Copysign(p.L1, v)
}

// Value returns the penalty at one estimate.
func (p Penalty) Value(w []float64) (sum float64) {
	for _, v := range w[:p.Entries] {
		sum += math.Abs(v)
	}
	return p.L1 * sum
}
