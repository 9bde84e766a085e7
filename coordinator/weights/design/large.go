package design

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/psimesh/psimesh/internal/linalg"
	"github.com/psimesh/psimesh/internal/random"
)

// MaxSparseWork bounds links × rank for the least-error weights of a problem past the other limits.
const MaxSparseWork = 6_000_000

const (
	cliqueUpdates   = 20
	maxLanczosSteps = 15_000
	// sparseWork is the number of multiplications that one solve with L may take.
	sparseWork = 2e10
)

// CheckSizeFor is CheckSize for the method that the goal calls for.
func (p Problem) CheckSizeFor(goal Goal) error {
	err := p.CheckSize()
	if err == nil || !goal.LeastError || p.Directed {
		return err
	}
	_, rank := p.Basis.Dims()
	ends := 0
	for _, neighbours := range p.Neighbours {
		ends += len(neighbours)
	}
	return CheckSparseSize(ends/2, rank)
}

// CheckSparseSize refuses an undirected problem that is past MaxSparseWork.
func CheckSparseSize(links, rank int) error {
	if links*rank > MaxSparseWork {
		return fmt.Errorf("%d links at rank %d are %w, which is %d for links × rank", links, rank, ErrTooLarge, MaxSparseWork)
	}
	return nil
}

// leastErrorSparse forms no full matrix. It tunes the weights of a sum over cliques,
// and returns the best of the candidates, so its F is above the least.
func leastErrorSparse(ctx context.Context, p Problem, progress func(gap float64)) (*Solution, error) {
	if err := p.CheckSizeFor(Goal{LeastError: true}); err != nil {
		return nil, err
	}
	pattern := newPattern(p)
	cliques := newCliqueSum(p, pattern)
	normals := make([]float64, len(p.Neighbours)*probes)
	for update := 0; update < cliqueUpdates && len(cliques.terms) > 0 && ctx.Err() == nil; update++ {
		random.NewKey(0, "design.probes").At(0, 0, update).Normals(normals)
		cliques.improve(normals)
	}
	basis := linalg.Columns(p.Basis)
	best, least := &Solution{Converged: true, Approximate: true}, math.Inf(1)
	for i, x := range candidates(newConstraints(p, pattern), cliques) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		l := pattern.matrix(x)
		f, gap := estimate(ctx, l, basis)
		// At rank 1 the cliques of a connected graph always have a gap, if one too small for the solve.
		if math.IsInf(f, 1) && i == 0 && len(basis) == 1 && !slices.Contains(basis[0], 0) {
			f = math.MaxFloat64
		}
		if gap > 0 && f < least {
			best.A = pattern.weightsOf(x, 0)
			best.Gap = gap
			least = f
		}
		if progress != nil {
			progress(best.Gap)
		}
	}
	return best, ctx.Err()
}

// candidates returns the variables of weights that meet the equalities, and may have a
// gap. The sum over cliques suits graphs that are rich in them. The weights of least
// ‖A‖_F, which is the first term of F, suit those that mix fast. Their mean is between.
func candidates(c *constraints, cliques *cliqueSum) [][]float64 {
	summed := make([]float64, len(c.pairs))
	c.gather(summed, 1, cliques.matrix().Values)
	smallest := make([]float64, len(c.pairs))
	for i := range c.unit.Size() {
		smallest[c.variable[c.entry(i, i)]] = 1
	}
	mean := make([]float64, len(c.pairs))
	var found [][]float64
	for _, x := range [][]float64{summed, smallest, mean} {
		if !c.project(x, finalTolerance) {
			continue
		}
		if top := topOf(c.matrix(x)); top > topEigenvalue {
			linalg.Scale(x, topEigenvalue/top)
		}
		found = append(found, slices.Clone(x))
		linalg.AddScaled(mean, 0.5, x)
	}
	return found
}

// estimate returns about F, from one probe, and the gap. F is infinite unless conjugate
// gradients solve Ly = z outside the subspace, which shows that L is definite there.
func estimate(ctx context.Context, l *linalg.Sparse, basis [][]float64) (f, gap float64) {
	z := linalg.Generic(l.Size())
	for _, b := range basis {
		linalg.AddScaled(z, -linalg.Dot(b, z), b)
	}
	// This is L + P_U, or I − B.
	lower := func(out, x []float64) {
		l.Apply(out, x)
		for _, b := range basis {
			linalg.AddScaled(out, linalg.Dot(b, x), b)
		}
	}
	upper := func(out, x []float64) {
		lower(out, x)
		linalg.Scale(out, -1)
		linalg.AddScaled(out, 2, x)
	}
	steps := 0
	solver := linalg.CG{Tolerance: 1e-7, Steps: int(sparseWork) / (len(l.Values) + 4*len(z)*(1+len(basis)))}
	solver.Stop = func(step int, _ float64) bool {
		steps = max(steps, step)
		return ctx.Err() != nil
	}
	f = -linalg.Dot(z, z)
	for _, operator := range []linalg.Operator{lower, upper} {
		solver.Apply = operator
		y, solved := solver.Solve(z)
		if !solved {
			f = math.Inf(1)
			break
		}
		f += linalg.Dot(z, y) / 2
	}
	low, high, _ := linalg.Extremes(lower, len(z), min(steps+1, maxLanczosSteps))
	return f, max(0, min(low, 2-high))
}
