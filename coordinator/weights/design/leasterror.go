package design

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/internal/linalg"
)

// leastError minimises F = Σ σ²/(1 − σ²) over the singular values of B = A − P_U,
// which for a symmetric A is Σ_t ‖Bᵗ‖²: the variance that white gradient noise leaves
// outside the subspace. F is convex, and infinite where the gap is 0.
func leastError(ctx context.Context, p Problem, goal Goal, progress func(gap float64)) (*Solution, error) {
	if p.CheckSize() != nil {
		return leastErrorSparse(ctx, p, progress)
	}
	d := newDescent(p)
	x := d.startWithoutSolver(p)
	if x == nil {
		// The solver finds weights wherever there are any, and otherwise says why not.
		fastest, err := Solve(ctx, p, Goal{Accuracy: startAccuracy}, progress)
		if err != nil || fastest.A == nil {
			return fastest, err
		}
		x = d.variablesOf(fastest.A)
	}
	x = d.descend(ctx, x, goal, progress)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	d.constraints.project(x, finalTolerance)
	if gap := d.gapAt(x); gap > MinGap {
		return &Solution{A: d.weightsOf(x, d.half), Gap: gap, Converged: true}, nil
	}
	return Solve(ctx, p, Goal{}, progress) // so near the edge, only the fastest weights have a gap
}

const (
	startAccuracy = 0.5
	// descentWork is the number of multiplications after which the descent stops.
	descentWork = 2e11
)

// descent evaluates F = tr (I − BᵀB)⁻¹ − n and its gradient 2B(I − BᵀB)⁻², with full matrices.
type descent struct {
	*pattern
	constraints *constraints
	half        int
	projection  *mat.Dense

	// These are of the point that was evaluated last.
	a              *linalg.Sparse
	factor         linalg.Triangle
	inverse, spare *mat.Dense
}

func newDescent(p Problem) *descent {
	n := len(p.Neighbours)
	d := &descent{
		projection: linalg.Product(p.Basis, p.Basis.T()), factor: linalg.NewTriangle(n),
		inverse: mat.NewDense(n, n, nil), spare: mat.NewDense(n, n, nil),
	}
	if p.Directed {
		p = p.doubled()
	}
	d.half = p.half
	d.pattern = newPattern(p)
	d.constraints = newConstraints(p, d.pattern)
	d.constraints.factorise()
	return d
}

// startWithoutSolver returns the variables of the best of some cheap weights, or nil if none has a gap.
func (d *descent) startWithoutSolver(p Problem) (best []float64) {
	if p.Directed {
		return nil
	}
	least := math.Inf(1)
	for _, x := range candidates(d.constraints, newCliqueSum(p, d.pattern)) {
		if f := d.value(x); f < min(least, 0.5/MinGap) {
			best, least = x, f
		}
	}
	return best
}

// variablesOf returns the variables of L = I − A.
func (d *descent) variablesOf(a *linalg.Sparse) []float64 {
	x := make([]float64, len(d.pairs))
	for at, weight := range a.Values { // a has the first rows of the pattern
		x[d.variable[at]] = -weight / d.unit.Values[at]
	}
	for i := range a.Size() {
		at := d.entry(i, i+d.half)
		x[d.variable[at]] += 1 / d.unit.Values[at]
	}
	return x
}

// value returns F.
func (d *descent) value(x []float64) float64 {
	d.a = d.weightsOf(x, d.half)
	// Under the constraints BᵀB = AᵀA − P_U.
	dense := d.a.Dense()
	d.a.Transpose().ApplyToRows(linalg.Data(d.spare), linalg.Data(dense), len(d.factor))
	for i, row := range d.factor {
		kernel.AddScaled(row, d.projection.RawRowView(i), -1, d.spare.RawRowView(i))
		row[i]++
	}
	if !d.factor.Factorise(0) {
		return math.Inf(1)
	}
	d.factor.Invert(d.inverse, d.spare)
	return mat.Trace(d.inverse) - float64(len(d.factor))
}

// gradient writes the gradient, within the constraints, at the point of the last value.
func (d *descent) gradient(out []float64) {
	d.a.ApplyToRows(linalg.Data(d.spare), linalg.Data(d.inverse), len(d.factor))
	entries := make([]float64, len(d.variable))
	var heard [][]float64
	for i := range d.factor {
		columns, _ := d.a.Row(i)
		heard = heard[:0]
		for _, j := range columns {
			heard = append(heard, d.inverse.RawRowView(int(j)))
		}
		kernel.AddProducts(entries[d.a.Start[i]:], [][]float64{d.spare.RawRowView(i)}, heard)
	}
	// A stands in for B, since the projection removes what P_U adds.
	clear(out)
	d.gather(out, -2, entries)
	d.constraints.project(out, stepTolerance)
}

func (d *descent) gapAt(x []float64) float64 {
	if math.IsInf(d.value(x), 1) {
		return 0
	}
	return d.gap()
}

// gap returns the gap at the point of the last value.
func (d *descent) gap() float64 {
	rows := linalg.Rows(d.inverse)
	_, top, _ := linalg.Extremes(func(out, x []float64) { kernel.Mix(out, x, rows) }, len(rows), 60)
	return 1 - math.Sqrt(max(0, 1-1/top))
}

// descend runs L-BFGS from a point that has a gap.
func (d *descent) descend(ctx context.Context, start []float64, goal Goal, progress func(gap float64)) []float64 {
	const window = 10
	n := float64(len(d.factor))
	steps := min(max(int(descentWork/(n*n*n+3*n*float64(len(d.variable)))), 20), 2000)
	gain := 1e-4 // the share of F that the steps of a window must gain
	if goal.Accuracy > 0 {
		gain = goal.Accuracy / 25
	}
	return linalg.LBFGS{Value: d.value, Gradient: d.gradient, Stop: func(values []float64) bool {
		step := len(values) - 1
		if progress != nil && step%window == 0 {
			progress(d.gap())
		}
		return ctx.Err() != nil || step == steps || step >= window && values[step-window]-values[step] < gain*values[step]
	}}.Minimise(start)
}
