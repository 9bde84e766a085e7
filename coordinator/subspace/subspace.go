// Package subspace builds the constraint w ∈ range(U) of Nassif, Vlaski and
// Sayed, "Distributed inference over networks under subspace constraints".
package subspace

import (
	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/proto/section"
)

// Subspace is where the agents' estimates, stacked in agent order, must lie.
type Subspace struct {
	Dims []int // each agent's size M_k
	// Basis has orthonormal columns. With Blocks it is U itself, with a row for
	// each coordinate of each agent. Otherwise it has a row for each agent, all
	// agents have one size, and U is Basis ⊗ I.
	Basis  *mat.Dense
	Blocks bool
}

// Source is a scenario's subspace section.
type Source interface {
	Build(Setting) (*Subspace, error)
}

// Setting is what a Source may use.
type Setting struct {
	Graph *graph.Graph
	Dims  []int
	Files section.Files
}
