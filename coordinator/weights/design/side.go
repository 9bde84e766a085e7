package design

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/internal/linalg"
)

// The two sides of γQ ⪯ L ⪯ (2 − γ)Q.
const (
	lower = iota
	upper
)

// side is one of the two inequalities, S = sign·L + (offset − γ)Q ⪰ 0, with its
// dual variable X. Both vanish on the subspace, so P_U is added to factorise them.
type side struct {
	*common
	sign, offset float64

	dual, inverse           *mat.Dense // X and S⁻¹
	dualFactor, slackFactor linalg.Triangle
	// target is what the step aims X at before the change in S is counted, and change is the step in X.
	target, change *mat.Dense
	spare, spareT  *mat.Dense

	// The rows of dual and of inverse that go with each entry of the pattern.
	dualRows, inverseRows [][]float64
	entries               []float64
}

// common is what both sides share.
type common struct {
	rows, half int
	pattern    *pattern
	basis      *mat.Dense
	projection *mat.Dense
}

func newSide(f *common, sign, offset, trace float64) *side {
	square := func() *mat.Dense { return mat.NewDense(f.rows, f.rows, nil) }
	s := &side{
		common: f, sign: sign, offset: offset,
		dual: linalg.Identity(f.rows), inverse: square(), target: square(), change: square(), spare: square(), spareT: square(),
		dualFactor: linalg.NewTriangle(f.rows), slackFactor: linalg.NewTriangle(f.rows),
		entries: make([]float64, len(f.pattern.variable)),
	}
	s.dual.Sub(s.dual, f.projection)
	s.dual.Scale(trace/mat.Trace(s.dual), s.dual)
	for _, j := range f.pattern.unit.Columns {
		s.dualRows = append(s.dualRows, s.dual.RawRowView(int(j)))
		s.inverseRows = append(s.inverseRows, s.inverse.RawRowView(int(j)))
	}
	return s
}

// factoriseSlack reports whether S is positive definite at L and γ.
func (s *side) factoriseSlack(l *linalg.Sparse, gap float64) bool {
	for i, row := range s.slackFactor {
		clear(row)
		linalg.AddScaled(row, 1-(s.offset-gap), s.projection.RawRowView(i))
		row[i] += s.offset - gap
		s.addFixed(row, i, s.sign)
		columns, values := l.Row(i)
		for at, j := range columns {
			if int(j) <= i {
				row[j] += s.sign * values[at]
			}
		}
	}
	return s.slackFactor.Factorise(0)
}

// factoriseDual reports whether X is positive definite after the given share of its step.
func (s *side) factoriseDual(step float64) bool {
	for i, row := range s.dualFactor {
		kernel.AddScaled(row, s.dual.RawRowView(i), step, s.change.RawRowView(i))
		linalg.AddScaled(row, 1/float64(s.rows), s.projection.RawRowView(i))
	}
	return s.dualFactor.Factorise(0)
}

func (s *side) invert() {
	s.slackFactor.Invert(s.inverse, s.spare)
	linalg.AddScaled(linalg.Data(s.inverse), -1, linalg.Data(s.projection))
}

// timesInverse sets spareT to the transpose of (d + shift·I)·S⁻¹.
func (s *side) timesInverse(d *linalg.Sparse, shift float64) {
	for i := range s.rows {
		from, to := d.Start[i], d.Start[i+1]
		kernel.Mix(s.spare.RawRowView(i), d.Values[from:to], s.inverseRows[from:to])
		if shift != 0 {
			linalg.AddScaled(s.spare.RawRowView(i), shift, s.inverse.RawRowView(i))
		}
	}
	linalg.Transpose(linalg.Rows(s.spareT), linalg.Rows(s.spare))
}

// sampleProduct sets entries to those of b·X on the pattern.
func (s *side) sampleProduct(b *mat.Dense) {
	clear(s.entries)
	start := s.pattern.unit.Start
	for i := range s.rows {
		kernel.AddProducts(s.entries[start[i]:], s.dualRows[start[i]:start[i+1]], [][]float64{b.RawRowView(i)})
	}
}

// subtractResponse subtracts b·ΔS·S⁻¹ from a, for the step ΔS = sign·d − dGap·Q. The two may be one.
func (s *side) subtractResponse(a, b *mat.Dense, d *linalg.Sparse, dGap float64) {
	s.timesInverse(d, -s.sign*dGap)
	linalg.Multiply(s.spare, b, s.spareT.T())
	linalg.AddScaled(linalg.Data(a), -s.sign, linalg.Data(s.spare))
}

// findChange sets the step in X to the symmetric part of target − X − X·ΔS·S⁻¹.
func (s *side) findChange(d *linalg.Sparse, dGap float64) {
	change := linalg.Data(s.change)
	kernel.AddScaled(change, linalg.Data(s.target), -1, linalg.Data(s.dual))
	s.subtractResponse(s.change, s.dual, d, dGap)
	// Rounding leaves a little of the subspace in the change, where nothing would hold it down.
	for range 2 {
		linalg.Multiply(s.spare, linalg.Product(s.change, s.basis), s.basis.T())
		linalg.AddScaled(change, -1, linalg.Data(s.spare))
		linalg.Transpose(linalg.Rows(s.spare), linalg.Rows(s.change))
		copy(change, linalg.Data(s.spare))
	}
	linalg.Transpose(linalg.Rows(s.spare), linalg.Rows(s.change))
	for i, mirror := range linalg.Data(s.spare) {
		change[i] = (change[i] + mirror) / 2
	}
}

// stepLimits estimates how far X can go along its step, and S along the step of d and dGap, and stay definite.
func (s *side) stepLimits(d *linalg.Sparse, dGap float64) (dual, slack float64) {
	changeRows, projectionRows := linalg.Rows(s.change), linalg.Rows(s.basis.T())
	dual = maxStep(s.dualFactor, func(out, x []float64) {
		clear(out)
		kernel.AddProducts(out, changeRows, [][]float64{x})
	})
	slack = maxStep(s.slackFactor, func(out, x []float64) {
		d.Apply(out, x)
		for i := range out {
			out[i] = s.sign*out[i] - dGap*x[i]
		}
		for _, u := range projectionRows {
			linalg.AddScaled(out, dGap*linalg.Dot(u, x), u)
		}
	})
	return dual, slack
}

// maxStep estimates the largest t for which FFᵀ + t·step is positive definite.
func maxStep(factor linalg.Triangle, step linalg.Operator) float64 {
	const lanczosSteps = 24
	between := make([]float64, len(factor))
	low, _, _ := linalg.Extremes(func(out, x []float64) {
		copy(between, x)
		factor.Backward(between)
		step(out, between)
		factor.Forward(out)
	}, len(factor), min(lanczosSteps, len(factor)))
	if low >= 0 {
		return math.Inf(1)
	}
	return -1 / low
}

// pairing returns ⟨a, sign·l + level·Q⟩ for an a that vanishes on the subspace.
func (s *side) pairing(a *mat.Dense, l *linalg.Sparse, level float64) float64 {
	sum := s.pairFixed(a)
	for i := range s.rows {
		row := a.RawRowView(i)
		columns, values := l.Row(i)
		for at, j := range columns {
			sum += values[at] * row[j]
		}
	}
	return s.sign*sum + level*mat.Trace(a)
}
