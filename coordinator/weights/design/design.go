// Package design finds the fastest weights for a subspace: problem (19) of Nassif,
// Vlaski and Sayed, "Distributed inference over networks under subspace constraints",
//
//	minimise ‖A − P_U‖₂  subject to  AU = U, UᵀA = Uᵀ and the pattern of a graph.
//
// On an undirected graph a symmetric A is optimal. With L = I − A and Q = I − P_U
// the problem is the semidefinite programme
//
//	maximise γ  subject to  γQ ⪯ L ⪯ (2 − γ)Q,  LU = 0,
//
// whose γ is the gap 1 − ‖A − P_U‖₂. It is solved by a primal-dual interior-point
// method (the HKM direction, with Mehrotra's corrector) whose Newton systems go to
// conjugate gradients in the null space of LU = 0. A product with the Newton
// matrix costs only rows × links, so that matrix is formed only where it is small.
//
// With [Goal.LeastError] it minimises a smooth function of all the eigenvalues instead.
package design

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/internal/linalg"
)

// Problem is a graph on the rows of an orthonormal basis.
type Problem struct {
	// Neighbours[i] are the rows that row i may weigh, in rising order.
	Neighbours [][]int
	Basis      *mat.Dense
	// Directed must be set unless every link goes both ways. It doubles the size.
	Directed bool

	half int // the rows of the directed problem that this one stands for, or 0
}

// Around returns row i and its neighbours, in rising order.
func (p Problem) Around(i int) []int {
	if p.half > 0 {
		return p.Neighbours[i] // a doubled problem has nothing on its diagonal
	}
	at, _ := slices.BinarySearch(p.Neighbours[i], i)
	return slices.Insert(slices.Clone(p.Neighbours[i]), at, i)
}

// Goal says when to stop.
type Goal struct {
	// Accuracy is the share of the best gap that may be missing. At 0 it is
	// 0.01% for problems with few links, and 2% for others.
	Accuracy float64
	// Enough, if above 0, asks only whether that gap can be had.
	Enough float64
	// LeastError asks for the least F = Σ λ²/(1 − λ²), in place of the widest gap.
	LeastError bool
}

// Solution is the outcome of a search.
type Solution struct {
	// A has at least the given Gap. It is nil, and Gap is 0, if no weights were found.
	A   *linalg.Sparse
	Gap float64
	// Bound is the most that any weights could reach, as the dual problem estimates it.
	Bound float64
	// Converged is false if the search ran out of work or precision before it met its goal.
	Converged bool
	// Approximate says that the problem was too large to search all weights. Then a nil A is no proof that there are none.
	Approximate bool
	// Strain has a number for each row, which is largest at the graph's bottlenecks.
	Strain []float64
	// Wanted are the missing links of an undirected graph, those that would raise the gap most first.
	Wanted [][2]int
}

// Bytes returns about how much memory the solution holds.
func (s *Solution) Bytes() int {
	bytes := 8*len(s.Strain) + 16*len(s.Wanted)
	if s.A != nil {
		bytes += 16 * len(s.A.Values)
	}
	return bytes
}

// MinGap is the least gap that counts as one: it would take 10⁷ rounds to show.
const MinGap = 1e-7

// These limits bound a problem to some minutes and about 1 GB.
const (
	MaxRows      = 2000
	MaxEquations = 8000
	MaxLinks     = 500_000
)

const (
	maxIterations = 120
	// patience is how many iterations may pass without progress.
	patience = 10
)

// ErrTooLarge is wrapped by the error for a problem past the limits.
var ErrTooLarge = errors.New("past the limit for designing weights")

// TooManyRows is the error for a problem past its limit of rows.
func TooManyRows(rows, limit int) error {
	return fmt.Errorf("%d rows are %w, which is %d", rows, ErrTooLarge, limit)
}

// Solve searches for the best weights. The result depends on the problem and the
// goal alone. If progress is not nil, it hears the gap after each iteration.
func Solve(ctx context.Context, p Problem, goal Goal, progress func(gap float64)) (*Solution, error) {
	if goal.LeastError {
		return leastError(ctx, p, goal, progress)
	}
	s, err := newSolver(p)
	if err != nil {
		return nil, err
	}
	return s.run(ctx, goal, progress)
}

// CheckSize refuses a problem that is past the limits.
func (p Problem) CheckSize() error {
	rows, rank := p.Basis.Dims()
	links, equations, copies := 0, 0, 1
	for _, neighbours := range p.Neighbours {
		links += len(neighbours)
		equations += min(rank, 1+len(neighbours))
	}
	if p.Directed {
		links, copies = 2*links, 2
	}
	switch {
	case rows > MaxRows/copies:
		return TooManyRows(rows, MaxRows/copies)
	case equations > MaxEquations/copies:
		return fmt.Errorf("%d rows at rank %d are %w, which is %d for rows × rank", rows, rank, ErrTooLarge, MaxEquations/copies)
	case links/2 > MaxLinks:
		return fmt.Errorf("%d links are %w, which is %d", links/2, ErrTooLarge, MaxLinks)
	}
	return nil
}

func (s *solver) run(ctx context.Context, goal Goal, progress func(gap float64)) (*Solution, error) {
	if goal.Accuracy == 0 {
		goal.Accuracy = 2e-2
		if s.newton.factor != nil {
			goal.Accuracy = 1e-4
		}
	}
	best := &Solution{Bound: 1}
	var x []float64
	leastUncertainty, lastGain := math.Inf(1), 0
	for iteration := 0; ctx.Err() == nil; iteration++ {
		if s.gap > max(best.Gap, MinGap) {
			best.Gap = s.gap
			x = append(x[:0], s.x...)
		}
		best.Bound = max(s.bound(best.Bound), best.Gap)
		if uncertainty := best.Bound - best.Gap; uncertainty < 0.95*leastUncertainty {
			leastUncertainty, lastGain = uncertainty, iteration
		}
		if progress != nil {
			progress(best.Gap)
		}
		best.Converged = goal.metBy(best)
		spent := iteration == maxIterations || iteration == lastGain+patience || s.newton.workLeft <= 0
		if best.Converged || spent || !s.advance(ctx, goal.Accuracy*s.gap) {
			break
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	best.Strain = s.strain()
	if s.half == 0 {
		best.Wanted = s.wanted()
	}
	if x != nil {
		best.A = s.weights(x)
	}
	return best, nil
}

func (g Goal) metBy(s *Solution) bool {
	return s.Bound < max(MinGap, g.Enough) || s.Bound <= s.Gap*(1+g.Accuracy) || g.Enough > 0 && s.Gap >= g.Enough
}

// bound returns the best bound on the gap, given that of the iterations before.
func (s *solver) bound(before float64) float64 {
	bound := s.gap + s.suboptimality()
	switch {
	case math.IsNaN(bound):
		return before
	case s.newton.factor == nil && s.gap > 0:
		// After inexact steps a bound is only an estimate, and the latest is the best one.
		return min(bound, 1)
	}
	return min(bound, before)
}

// weights returns I − L, with the equalities met to rounding.
func (s *solver) weights(x []float64) *linalg.Sparse {
	s.constraints.project(x, finalTolerance)
	return s.pattern.weightsOf(x, s.half)
}
