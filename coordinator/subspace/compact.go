package subspace

import (
	"slices"

	"github.com/psimesh/psimesh/internal/linalg"
)

// compact returns the subspace as Basis ⊗ I if it is one, in whatever basis it
// was given, and otherwise s. Weights are then numbers instead of blocks.
func (s *Subspace) compact() *Subspace { return s.compactWithin(negligible) }

func (s *Subspace) compactWithin(tolerance float64) *Subspace {
	agents, dim := len(s.Dims), s.Dims[0]
	if !s.Blocks || slices.Min(s.Dims) != slices.Max(s.Dims) || s.Rank()%dim != 0 || !s.ownsWholeAgents() {
		return s
	}
	// If U = V ⊗ I, the first entries of generic vectors in its range span V.
	rank, generic := s.Rank()/dim, linalg.Generic(s.Rank()*(s.Rank()/dim+2))
	var samples [][]float64
	w := make([]float64, agents*dim)
	for z := range slices.Chunk(generic, s.Rank()) {
		s.Expand(w, z)
		sample := make([]float64, agents)
		for k := range sample {
			sample[k] = w[k*dim]
		}
		samples = append(samples, sample)
	}
	spread := linalg.FromColumns(samples)
	_, axes := linalg.Eigen(linalg.Product(spread.T(), spread))
	basis := linalg.Orthonormalise(linalg.Columns(linalg.Product(spread, axes))[2:], negligible)
	if len(basis) != rank {
		return s
	}
	candidate := &Subspace{Dims: s.Dims, Basis: linalg.FromColumns(basis), Notes: s.Notes}
	miss := slices.Clone(w)
	candidate.Project(miss)
	linalg.AddScaled(miss, -1, w)
	if linalg.Norm(miss) > tolerance*linalg.Norm(w) {
		return s
	}
	return candidate
}

// ownsWholeAgents is false if some agent has both entries in Own and others, which U ⊗ I cannot have.
func (s *Subspace) ownsWholeAgents() bool {
	dim := s.Dims[0]
	return !slices.ContainsFunc(s.Own, func(row int) bool { return !s.IsOwn(row - row%dim + (row+1)%dim) })
}
