// Package weights makes, reads and checks combination matrices.
package weights

import (
	"context"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// Matrix is a combination matrix A, stored on its graph, so that condition (6)
// holds by construction. Either all its rows have blocks or none has.
type Matrix struct {
	Graph *graph.Graph
	Dims  []int
	Rows  []plan.Row
}

// Blocks reports whether the weights are full blocks rather than multiples of I.
func (m *Matrix) Blocks() bool { return m.Rows[0].Blocks }

// Rule is a scenario's weights section.
type Rule interface {
	Build(context.Context, Setting) (*Matrix, error)
}

// Setting is what a Rule may use.
type Setting struct {
	Graph    *graph.Graph
	Subspace *subspace.Subspace
	Files    section.Files
	// Progress, if set, hears of a long solve's best gap so far.
	Progress func(iteration int, gap float64)
}
