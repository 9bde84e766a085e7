package weights

import (
	"fmt"
	"math"
	"slices"

	"github.com/psimesh/psimesh/internal/linalg"
)

// maxRounding is the largest miss or change that is put down to a file's few
// digits. It admits four decimals.
const maxRounding = 1e-3

// repaired undoes the rounding of a saved matrix. It returns the nearest matrix
// with the same zeros that meets exactly those of (12) and (13) which v meets
// nearly, and a note of the change; or nil if none is needed or near.
func (v view) repaired() (*linalg.Sparse, string) {
	var near []condition
	worst := 0.0
	for _, c := range []condition{rightCondition, leftCondition} {
		if size := worstResidual(v.side(c), v.basis).size; size <= maxRounding {
			near = append(near, c)
			worst = max(worst, size)
		}
	}
	if worst <= 1e-13 {
		return nil, ""
	}
	fixed, n := v.a.With(slices.Clone(v.a.Values)), v.a.Size()
	targets := slices.Repeat(slices.Concat(v.basis...), len(near))
	change := v.a.With(make([]float64, len(v.a.Values)))
	// The second pass removes what the first one's tolerance left.
	for range 2 {
		misses := make([]float64, len(targets))
		v.images(misses, fixed, near)
		linalg.AddScaled(misses, -1, targets)
		// The equations are dependent, so CG must stop before it chases rounding.
		tolerance := 2e-15 * math.Sqrt(float64(len(targets)/n)) / linalg.Norm(misses)
		multipliers, _ := linalg.CG{Tolerance: max(tolerance, 1e-7), Steps: 100 + int(2e9)/((len(change.Values)+n)*len(targets)/n)/10, Apply: func(out, y []float64) {
			v.spread(change, y, near)
			v.images(out, change, near)
		}}.Solve(misses)
		v.spread(change, multipliers, near)
		linalg.AddScaled(fixed.Values, -1, change.Values)
	}
	if v.symmetric() {
		mirror := fixed.Transpose()
		for i := range n {
			columns, values := fixed.Row(i)
			for at, j := range columns {
				values[at] = (values[at] + mirror.At(i, int(j))) / 2
			}
		}
	}
	moved := 0.0
	for at, value := range fixed.Values {
		moved = max(moved, math.Abs(value-v.a.Values[at]))
	}
	v.a, v.transpose = fixed, fixed.Transpose()
	if !(moved <= maxRounding) || slices.ContainsFunc(near, func(c condition) bool { return v.checkEquality(c) != nil }) {
		return nil, ""
	}
	return fixed, fmt.Sprintf("the weights missed the subspace by %.1g, as rounded numbers do, which would bias the run; they were moved by at most %.1g to meet it exactly", worst, moved)
}

// eachEquation visits every term of the conditions, as equations that are linear in the entries of a.
func (v view) eachEquation(a *linalg.Sparse, conditions []condition, visit func(equation, entry int, factor float64)) {
	first := 0
	for _, c := range conditions {
		for _, b := range v.basis {
			for i := range b {
				for at := a.Start[i]; at < a.Start[i+1]; at++ {
					if j := int(a.Columns[at]); c.transposed {
						visit(first+j, at, b[i])
					} else {
						visit(first+i, at, b[j])
					}
				}
			}
			first += len(b)
		}
	}
}

// images sets out to the left-hand sides of the conditions for a.
func (v view) images(out []float64, a *linalg.Sparse, conditions []condition) {
	clear(out)
	v.eachEquation(a, conditions, func(equation, entry int, factor float64) { out[equation] += factor * a.Values[entry] })
}

// spread is the adjoint of images.
func (v view) spread(a *linalg.Sparse, y []float64, conditions []condition) {
	clear(a.Values)
	v.eachEquation(a, conditions, func(equation, entry int, factor float64) { a.Values[entry] += factor * y[equation] })
}
