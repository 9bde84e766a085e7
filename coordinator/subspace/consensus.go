package subspace

import (
	"math"
	"slices"
)

// Consensus is U = 1 ⊗ I: all agents estimate one vector.
type Consensus struct{}

// Build implements Source.
func (*Consensus) Build(s Setting) (*Subspace, error) {
	return s.perAgent([][]float64{constant(s.Graph.Agents())})
}

// IsConsensus reports whether all agents estimate one vector.
func (s *Subspace) IsConsensus() bool {
	if s.Blocks || s.Rank() != 1 {
		return false
	}
	column := s.Basis.RawMatrix().Data
	return slices.Max(column)-slices.Min(column) <= negligible*math.Abs(column[0])
}

func constant(n int) []float64 { return slices.Repeat([]float64{1 / math.Sqrt(float64(n))}, n) }
