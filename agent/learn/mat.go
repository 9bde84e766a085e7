// Package learn holds the interfaces that a task or a strategy implements,
// ours and a user's alike.
//
// An implementation must be a function of its inputs: it keeps all state in
// its [Arena] and draws all randomness from its [Step]. Checkpoints, recovery
// and replay then hold without any work of its own.
package learn

import "github.com/psimesh/psimesh/internal/kernel"

// Mat holds one vector for each trial. Trials advance together, as lanes:
// coordinate d of trial t is V[d*Lanes+t].
type Mat struct {
	Dim, Lanes int
	V          []float64
}

// NewMat returns a Mat of zeros.
func NewMat(dim, lanes int) Mat {
	return Mat{Dim: dim, Lanes: lanes, V: make([]float64, dim*lanes)}
}

// Row returns coordinate d of every trial.
func (m Mat) Row(d int) []float64 { return m.V[d*m.Lanes : (d+1)*m.Lanes : len(m.V)] }

// Rows returns coordinates from up to, but not including, to. It shares memory with m.
func (m Mat) Rows(from, to int) Mat {
	return Mat{Dim: to - from, Lanes: m.Lanes, V: m.V[from*m.Lanes : to*m.Lanes : len(m.V)]}
}

// Copy sets m to x.
func (m Mat) Copy(x Mat) { copy(m.V, x.V) }

// Fill sets every trial of m to the vector v.
func (m Mat) Fill(v []float64) {
	for d, value := range v {
		row := m.Row(d)
		for lane := range row {
			row[lane] = value
		}
	}
}

// AddScaled sets m to x + a·y. Either may be m itself.
func (m Mat) AddScaled(x Mat, a float64, y Mat) { kernel.AddScaled(m.V, x.V, a, y.V) }

// Arena owns an agent's state, which makes checkpoints generic.
type Arena interface {
	// Mat returns state that starts at zero and lasts from round to round.
	// Ask for it once, while the agent is being built, under a name of its own.
	Mat(name string, dim int) Mat
}
