package weights

import (
	"errors"
	"math"
	"slices"

	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/internal/linalg"
)

// Properties describe a combination matrix in relation to a subspace.
type Properties struct {
	// Contraction is ‖A − P_U‖₂ and Radius is ρ(A − P_U). They are equal for a
	// symmetric A. Without a subspace they are those of A itself.
	Contraction, Radius float64
	// Lowest is the least real part of an eigenvalue of A − P_U, or a bound below it.
	Lowest float64
	// Estimated says that the matrix was too large to find them to full accuracy.
	Estimated bool

	Symmetric bool
	Signed    bool // some weight is negative
	Identity  bool
	// The stochastic flags need weights that are not negative, and rows or columns that sum to 1.
	RowStochastic, ColumnStochastic bool

	// Perron is the left Perron vector, with a mean of 1, of weights for consensus whose rows sum
	// to 1 and whose columns do not. It stands in for U in condition (13), and Contraction is then
	// Radius. Reversible says that p_k·a_kl = p_l·a_lk.
	Perron     []float64
	Reversible bool

	right, left, spectral error
}

// Err names the first of conditions (12), (13) and (10) that fails. The identity
// passes wherever there is a subspace, as the baseline without cooperation.
func (p Properties) Err() error {
	if p.right != nil {
		return p.right
	}
	if p.Perron != nil {
		return p.spectral
	}
	return p.PushSumErr()
}

// PushSumErr is like Err without condition (12), which push-sum does not need.
func (p Properties) PushSumErr() error {
	if p.left != nil {
		return p.left
	}
	return p.spectral
}

var errNoPerron = errors.New("the weights' columns do not sum to 1, and no one point was found that they lead to: " +
	"either separate groups of agents listen only to themselves, or the graph is large and mixes very slowly; add links, or use the rule metropolis")

const (
	// equalityTolerance is the miss in an equality that is put down to rounding in arithmetic.
	equalityTolerance = 1e-10
	// minGap is the least 1 − ρ that is told from 0.
	minGap = 1e-11
)

// Inspect measures m against the subspace u, or by itself if u is nil.
func Inspect(m *Matrix, u *subspace.Subspace) Properties {
	v := newView(m, u)
	p := Properties{Symmetric: v.symmetric(), Signed: slices.ContainsFunc(v.a.Values, func(x float64) bool { return x < 0 })}
	p.Identity = len(v.a.Values) == v.a.Size()
	for i := 0; i < v.a.Size() && p.Identity; i++ {
		p.Identity = v.a.At(i, i) == 1
	}
	ones := [][]float64{slices.Repeat([]float64{1}, v.a.Size())}
	p.RowStochastic = !p.Signed && worstResidual(v.a, ones).size <= equalityTolerance
	p.ColumnStochastic = !p.Signed && worstResidual(v.transpose, ones).size <= equalityTolerance

	p.right, p.left = v.checkEquality(rightCondition), v.checkEquality(leftCondition)
	v.measureSpectrum(&p)
	if p.Estimated && p.Symmetric && m.gap > minGap {
		p.Radius = max(p.Radius, 1-m.gap) // the design has looked for longer
	}
	if u == nil && p.Estimated && !p.Signed {
		// The radius of such a matrix is at least its least row sum.
		sums := make([]float64, v.a.Size())
		v.a.Apply(sums, ones[0])
		p.Radius = max(p.Radius, slices.Min(sums))
	}
	if u != nil && p.Estimated && (p.ColumnStochastic || p.RowStochastic) && v.bipartite() {
		p.Radius = max(p.Radius, 1)
	}
	apart := -1
	if p.right == nil || p.left == nil {
		apart = v.disconnectedAgent()
		if apart >= 0 {
			p.Radius = max(p.Radius, 1)
		}
	}
	p.Contraction = max(p.Contraction, p.Radius)
	if p.RowStochastic && p.left != nil && u.IsConsensus() && !v.blocks {
		p.Perron, p.Reversible = Perron(v.a)
		p.Contraction = p.Radius
		if p.Perron == nil {
			p.left = errNoPerron
		}
	}
	if !(p.Radius < 1-minGap) && (u == nil || !p.Identity) {
		p.spectral = v.instabilityError(p.Radius, apart)
	}
	return p
}

// view is a matrix and a basis in one layout.
type view struct {
	layout
	names        []string
	u            *subspace.Subspace
	a, transpose *linalg.Sparse
	basis        [][]float64
	own          []int // the rows that are directions of the subspace by themselves, beside basis
}

func newView(m *Matrix, u *subspace.Subspace) view {
	blocks := m.Blocks() || u != nil && u.Blocks
	v := view{layout: newLayout(m.Dims, blocks), names: m.Graph.Names, u: u, a: m.sparse(blocks)}
	v.transpose = v.a.Transpose()
	if u != nil {
		v.own = u.Own
	}
	if u != nil && u.SharedRank() > 0 {
		if blocks {
			u = u.InBlocks()
		}
		v.basis = linalg.Columns(u.Basis)
	}
	return v
}

func (v view) symmetric() bool {
	same := slices.Equal(v.a.Columns, v.transpose.Columns) && slices.Equal(v.a.Start, v.transpose.Start)
	for i := range v.a.Size() {
		columns, values := v.a.Row(i)
		for at, j := range columns {
			mirror := v.transpose.Values[v.a.Start[i]+at]
			if !same {
				mirror = v.transpose.At(i, int(j))
			}
			if math.Abs(values[at]-mirror) > 1e-13 {
				return false
			}
		}
	}
	return true
}
