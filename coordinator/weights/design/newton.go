package design

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/internal/linalg"
)

const (
	// maxWork bounds the multiplications that a search spends. A count, unlike
	// a deadline, gives every machine the same weights.
	maxWork = 5e11
	// iterationWork times rows³ is what the dense products of an iteration cost.
	iterationWork = 4
	// The Newton matrix is factorised if it has few variables, or if that costs
	// no more than so many products with it.
	fewVariables   = 700
	factorProducts = 100
	maxFactorised  = 6000
	// Conjugate gradients take at least minSteps, which are cheap beside the rest of an iteration
	// and keep the early ones, where the duality gap is large, from straying.
	minSteps        = 20
	maxSteps        = 1500
	maxFactorSteps  = 60
	penaltyStrength = 30
)

// newton is the linear system of one iteration. Its unknowns are the step in the
// variables of L and, last, that in γ.
type newton struct {
	*solver
	// coupling and gapCurvature are the last column of the matrix.
	coupling     []float64
	gapCurvature float64
	// factor, if not nil, preconditions the system so well that a few steps solve it.
	factor linalg.Triangle

	trial                 *linalg.Sparse
	productWork, workLeft float64
}

func newNewton(s *solver) *newton {
	n := &newton{solver: s, coupling: make([]float64, len(s.x)), trial: s.pattern.matrix(s.x), workLeft: maxWork}
	rows, equations, variables := float64(s.rows), float64(len(s.constraints.misses)), float64(len(s.x))
	n.productWork = 4*rows*float64(len(s.pattern.variable)) + 20*rows*rows + 4*equations*equations
	factorWork := variables*variables*variables/12 + 30*variables*variables
	if variables <= fewVariables || variables <= maxFactorised && factorWork <= factorProducts*n.productWork {
		n.factor = linalg.NewTriangle(len(s.x) + 1)
	}
	return n
}

// prepare moves the system to the sides' present X and S⁻¹.
func (n *newton) prepare() {
	n.each(func(_ int, side *side) { side.sampleProduct(side.inverse) })
	clear(n.coupling)
	n.workLeft -= iterationWork * math.Pow(float64(n.rows), 3)
	n.gapCurvature = 0
	for _, side := range n.sides {
		n.pattern.gather(n.coupling, -side.sign, side.entries)
		n.gapCurvature += linalg.Dot(linalg.Data(side.dual), linalg.Data(side.inverse))
	}
	if n.factor != nil {
		n.factorise()
	}
}

// apply multiplies by the matrix, within the constraints.
func (n *newton) apply(out, z []float64) {
	last := len(n.x)
	n.pattern.scatter(n.trial.Values, z)
	n.each(func(_ int, side *side) {
		side.timesInverse(n.trial, 0)
		side.sampleProduct(side.spareT)
	})
	clear(out)
	for _, side := range n.sides {
		n.pattern.gather(out, 1, side.entries)
	}
	linalg.AddScaled(out[:last], z[last], n.coupling)
	out[last] = linalg.Dot(n.coupling, z[:last]) + n.gapCurvature*z[last]
	n.constraints.project(out[:last], n.tolerance())
	n.workLeft -= n.productWork
}

// tolerance is loose enough for one pass of the projection, except where a factor lets the method go further.
func (n *newton) tolerance() float64 {
	if n.factor != nil {
		return 1e-14
	}
	return stepTolerance
}

// solve returns the step towards the sides' targets.
func (n *newton) solve(ctx context.Context, guess []float64, residual float64) []float64 {
	last := len(n.x)
	b := make([]float64, last+1)
	b[last] = 1
	for _, side := range n.sides {
		n.pattern.sample(b, side.sign, side.target)
		b[last] -= mat.Trace(side.target)
	}
	n.constraints.project(b[:last], finalTolerance)
	if guess != nil {
		image := make([]float64, len(b))
		n.apply(image, guess)
		linalg.AddScaled(b, -1, image)
	}
	cg := linalg.CG{Apply: n.apply, Steps: maxSteps, Stop: func(step int, left float64) bool {
		return left <= residual/100 || left <= residual && step >= minSteps || n.workLeft <= 0 || ctx.Err() != nil
	}}
	if n.factor != nil {
		cg.Steps = maxFactorSteps
		cg.Precondition = func(out, r []float64) {
			copy(out, r)
			n.factor.Solve(out)
			n.constraints.project(out[:last], n.tolerance())
		}
	}
	z, _ := cg.Solve(b)
	if guess != nil {
		linalg.AddScaled(z, 1, guess)
	}
	return z
}

// factorise forms the matrix, with a heavy penalty in place of the constraints.
func (n *newton) factorise() {
	pairs, largest := n.pattern.pairs, 0.0
	halves := slices.Repeat([]float64{math.Sqrt2 / 2}, len(pairs))
	for v, pair := range pairs {
		if pair[0] == pair[1] {
			halves[v] = 0.5
		}
	}
	for v, pair := range pairs {
		row, i, j := n.factor[v], int(pair[0]), int(pair[1])
		clear(row)
		for _, side := range n.sides {
			xi := side.dual.RawRowView(i)
			xj := side.dual.RawRowView(j)
			si := side.inverse.RawRowView(i)
			sj := side.inverse.RawRowView(j)
			for w, other := range pairs[:len(row)] {
				k, l := other[0], other[1]
				row[w] += xi[k]*sj[l] + xi[l]*sj[k] + xj[k]*si[l] + xj[l]*si[k]
			}
		}
		for w := range row {
			row[w] *= halves[v] * halves[w]
		}
		largest = max(largest, row[v])
	}
	n.constraints.addPenalty(n.factor, penaltyStrength*largest)
	copy(n.factor[len(pairs)], n.coupling)
	n.factor[len(pairs)][len(pairs)] = n.gapCurvature
	for v := range pairs {
		n.factor[v][v] *= 1 + 1e-14
	}
	n.factor.Factorise(1e-15)
}
