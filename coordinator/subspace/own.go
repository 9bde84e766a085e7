package subspace

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// smallBasis is the number of entries up to which all of U is kept in Basis.
const smallBasis = 1 << 18

// SharedRank returns the number of columns of Basis.
func (s *Subspace) SharedRank() int {
	if s.Basis.IsEmpty() {
		return 0
	}
	return s.Basis.RawMatrix().Cols
}

// IsOwn reports whether a row is one of Own.
func (s *Subspace) IsOwn(row int) bool {
	_, own := slices.BinarySearch(s.Own, row)
	return own
}

// Rows returns the number of rows of the basis.
func (s *Subspace) Rows() int { return Offsets(s.Dims)[len(s.Dims)] / s.Copies() }

// Full returns the same subspace with Own written out in Basis, unless that would be too large.
func (s *Subspace) Full() (*Subspace, error) {
	if s.Own == nil {
		return s, nil
	}
	if s.Rank() > maxEntries/s.Rows() {
		return nil, fmt.Errorf("this needs the subspace's basis in full, and its %d rows and %d columns are past the limit of %d entries; use fewer agents or entries", s.Rows(), s.Rank(), maxEntries)
	}
	full := &Subspace{Dims: s.Dims, Basis: mat.NewDense(s.Rows(), s.Rank(), nil), Blocks: true, Notes: s.Notes}
	s.eachEntry(func(u float64, row, column, _ int) { full.Basis.Set(row, column, u) })
	return full, nil
}

// fullIfSmall spares the code that works with full matrices the case of Own.
func (s *Subspace) fullIfSmall() *Subspace {
	if s.Rows()*s.Rank() > smallBasis {
		return s
	}
	full, _ := s.Full() // it is small
	return full
}
