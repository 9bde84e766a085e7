package weights

import (
	"fmt"
	"math"
	"slices"

	"github.com/psimesh/psimesh/internal/linalg"
)

// condition is one of the two equalities that weights must meet.
type condition struct {
	name, line string
	transposed bool
}

var (
	rightCondition = condition{name: "(12), AU = U", line: "row"}
	leftCondition  = condition{name: "(13), UᵀA = Uᵀ", line: "column", transposed: true}
)

// residual is the largest entry of A·b − b over a basis, relative to the largest of b.
type residual struct {
	row  int
	size float64
}

func worstResidual(a *linalg.Sparse, basis [][]float64) residual {
	var worst residual
	image := make([]float64, a.Size())
	for _, b := range basis {
		a.Apply(image, b)
		scale := max(slices.Max(b), -slices.Min(b))
		for i, x := range image {
			if size := math.Abs(x-b[i]) / scale; size > worst.size || math.IsNaN(size) {
				worst = residual{row: i, size: size}
			}
		}
	}
	return worst
}

func (v view) side(c condition) *linalg.Sparse {
	if c.transposed {
		return v.transpose
	}
	return v.a
}

// withOwn returns the basis and a generic mix of the own rows, which A keeps only if it keeps each.
func (v view) withOwn() [][]float64 {
	if v.own == nil {
		return v.basis
	}
	mix := make([]float64, v.a.Size())
	for j, value := range linalg.Generic(len(v.own)) {
		mix[v.own[j]] = value
	}
	return append(slices.Clip(v.basis), mix)
}

func (v view) checkEquality(c condition) error {
	worst := worstResidual(v.side(c), v.withOwn())
	if worst.size <= equalityTolerance {
		return nil
	}
	what := fmt.Sprintf("misses by %.2g", worst.size)
	advice := "use the rule optimal, which designs weights for any subspace"
	if v.u.IsConsensus() && !v.blocks {
		_, row := v.side(c).Row(worst.row)
		what = fmt.Sprintf("sums to %.10g, which misses 1 by %.2g", linalg.Sum(row), worst.size)
		advice = "consensus needs every row to sum to 1, and every column too if a weight is negative: use the rule metropolis with rho 1, or if only the columns do, transpose the matrix or use the strategy push-sum"
	}
	if worst.size <= maxRounding {
		advice = "so small a miss is rounding, but it would bias the run: save the weights and the subspace with 17 digits"
	}
	return fmt.Errorf("the weights break condition %s: the %s of agent %q %s; %s", c.name, c.line, v.names[v.agent(worst.row)], what, advice)
}

// disconnectedAgent returns an agent that the non-zero weights do not join to others with
// which the subspace ties it, or -1. Then ρ(A − P_U) ≥ 1, which iterations on a
// large matrix could not tell from a small gap.
func (v view) disconnectedAgent() int {
	labels, count := v.a.Parts()
	if count == 1 || v.basis == nil {
		return -1
	}
	// A keeps each part of a vector of the subspace by itself, so any mix of the parts must lie in the subspace.
	generic, mix := linalg.Generic(count+len(v.basis)), make([]float64, len(labels))
	for j, b := range v.basis {
		linalg.AddScaled(mix, generic[count+j], b)
	}
	for i, part := range labels {
		mix[i] *= generic[part]
	}
	linalg.Normalise(mix)
	for _, b := range v.basis {
		linalg.AddScaled(mix, -linalg.Dot(b, mix), b)
	}
	if linalg.Norm(mix) < 1e-7 {
		return -1
	}
	worst := 0
	for i, x := range mix {
		if math.Abs(x) > math.Abs(mix[worst]) {
			worst = i
		}
	}
	return v.agent(worst)
}

func (v view) instabilityError(radius float64, apart int) error {
	switch {
	case v.u == nil:
		return fmt.Errorf("the weights have a spectral radius of %.6g, so the series would not be stationary; it must be below 1: set rho, such as {rule: metropolis, rho: 0.9}", radius)
	case apart >= 0:
		return fmt.Errorf("the weights break condition (10), ρ(A − P_U) < 1: no chain of non-zero weights joins agent %q to all the agents that the subspace ties it to; "+
			"connect the graph, and give its links weights that are not zero", v.names[apart])
	}
	return fmt.Errorf("the weights break condition (10), ρ(A − P_U) < 1: the radius is %.6g, so the agents would never reach the subspace; "+
		"give the agents more weight of their own, or use the rule optimal", radius)
}

// bipartite reports whether the rows fall into two sides with weights only between
// them. A stochastic matrix then has the eigenvalue −1, which iterations could miss.
func (v view) bipartite() bool {
	sides := make([]int8, v.a.Size())
	sides[0] = 1
	for queue := []int32{0}; len(queue) > 0; queue = queue[1:] {
		columns, _ := v.a.Row(int(queue[0]))
		for _, j := range columns {
			if sides[j] == sides[queue[0]] {
				return false
			}
			if sides[j] == 0 {
				sides[j] = -sides[queue[0]]
				queue = append(queue, j)
			}
		}
	}
	return true
}
