package weights

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/internal/linalg"
)

const (
	maxDensePerron = 1500
	// perronWork is the number of multiplications to spend on the Perron vector of a larger matrix.
	perronWork = 5e9
)

// Perron returns the p with pᵀA = pᵀ and a mean of 1, for an A that has no negative entry and
// rows that sum to 1. It returns nil if there is more than one, or it cannot be found.
// A is reversible if p_k·a_kl = p_l·a_lk throughout.
func Perron(a *linalg.Sparse) (p []float64, reversible bool) {
	p = balanceAlongTree(a)
	if p != nil {
		return p, true
	}
	transpose := a.Transpose()
	if a.Size() <= maxDensePerron {
		p = solveForPerron(transpose)
	} else {
		p = iterateToPerron(transpose)
	}
	if p == nil || len(reachedFrom(transpose, slices.Index(p, slices.Max(p)))) < len(p) {
		return nil, false
	}
	for k := range p {
		if p[k] < equalityTolerance/100 { // nobody that leads hears this agent
			p[k] = 0
		}
	}
	return withMeanOne(p), false
}

// balanceAlongTree returns the Perron vector of a reversible and connected A, and otherwise nil.
func balanceAlongTree(a *linalg.Sparse) []float64 {
	order := reachedFrom(a, 0)
	if len(order) < a.Size() {
		return nil
	}
	p := make([]float64, a.Size())
	p[0] = 1
	for _, k := range order {
		columns, values := a.Row(k)
		for at, l := range columns {
			balanced := p[k] * values[at] / a.At(int(l), k)
			if p[l] == 0 {
				p[l] = balanced
			}
			if !(math.Abs(balanced/p[l]-1) <= equalityTolerance) {
				return nil
			}
		}
	}
	return withMeanOne(p)
}

// reachedFrom lists the rows that entries lead to from the first, breadth first.
func reachedFrom(a *linalg.Sparse, first int) []int {
	seen, order := make([]bool, a.Size()), []int{first}
	seen[first] = true
	for i := 0; i < len(order); i++ {
		columns, _ := a.Row(order[i])
		for _, j := range columns {
			if !seen[j] {
				seen[j] = true
				order = append(order, int(j))
			}
		}
	}
	return order
}

// solveForPerron solves (I − Aᵀ + 11ᵀ/n)·p = 1.
func solveForPerron(transpose *linalg.Sparse) []float64 {
	n := transpose.Size()
	system := linalg.Identity(n)
	system.Apply(func(i, j int, v float64) float64 { return v - transpose.At(i, j) + 1/float64(n) }, system)
	var p mat.VecDense
	if p.SolveVec(system, mat.NewVecDense(n, slices.Repeat([]float64{1}, n))) != nil {
		return nil
	}
	return p.RawVector().Data
}

// iterateToPerron takes powers of (I + Aᵀ)/2.
func iterateToPerron(transpose *linalg.Sparse) []float64 {
	p, change := slices.Repeat([]float64{1}, transpose.Size()), make([]float64, transpose.Size())
	for range int(perronWork) / (len(transpose.Values) + len(p)) {
		transpose.Apply(change, p)
		linalg.AddScaled(change, -1, p)
		if linalg.Norm(change) <= 1e-13*linalg.Norm(p) {
			return p
		}
		linalg.AddScaled(p, 0.5, change)
	}
	return nil
}

func withMeanOne(p []float64) []float64 {
	linalg.Scale(p, float64(len(p))/linalg.Sum(p))
	return p
}
