package weights

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/coordinator/weights/design"
	"github.com/psimesh/psimesh/internal/linalg"
)

// LeastError minimises F = Σ λ²/(1 − λ²) over the eigenvalues of A − P_U, among the weights
// that meet conditions (6), (12) and (13). Optimal lowers only the largest, and lets the others
// crowd towards ±1, where they amplify gradient noise. Where no weights exist, the error is an [*Infeasible].
type LeastError struct{}

// Build implements Rule.
func (*LeastError) Build(ctx context.Context, s Setting) (*Matrix, error) {
	if err := s.needSubspace("least-error"); err != nil {
		return nil, err
	}
	return s.build(ctx, design.Goal{LeastError: true})
}

// NoiseGain returns F, over the singular values of A − P_U. It reports false
// if one of them is 1 or more, or the matrix is too large to hold in full.
func NoiseGain(m *Matrix, u *subspace.Subspace) (float64, bool) {
	v := newView(m, u)
	n := v.a.Size()
	if n > design.MaxRows {
		return 0, false
	}
	rest := v.denseLessProjection()
	square, factor := linalg.Product(rest, rest.T()), linalg.NewTriangle(n)
	for i, row := range factor {
		linalg.AddScaled(row, -1, square.RawRowView(i))
		row[i]++
	}
	if !factor.Factorise(0) {
		return 0, false
	}
	factor.Invert(square, rest)
	return max(0, mat.Trace(square)-float64(n)), true
}
