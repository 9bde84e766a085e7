package weights

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/weights/design"
	"github.com/psimesh/psimesh/internal/format"
)

// Optimal minimises ‖A − P_U‖₂ over the weights that meet conditions (6), (12) and (13).
// Where none has a norm below 1, its error is an [*Infeasible].
type Optimal struct{}

const (
	// quickAccuracy is the share of the best gap that Setting.Quick may miss.
	quickAccuracy = 0.25
	// neededTimeConstants is the least gap × rounds that is of use: it leaves e⁻³ of the distance from the subspace.
	neededTimeConstants = 3
	// ampleGap is the gap above which a run that does not reach the subspace is short, rather than its graph poor.
	ampleGap = 1e-2
)

// Build implements Rule.
func (*Optimal) Build(ctx context.Context, s Setting) (*Matrix, error) {
	if err := s.needSubspace("optimal"); err != nil {
		return nil, err
	}
	return s.build(ctx, design.Goal{})
}

// build designs weights, and explains a gap that is missing or too small for the run.
func (s Setting) build(ctx context.Context, goal design.Goal) (*Matrix, error) {
	if s.Quick {
		goal.Accuracy = quickAccuracy
	}
	result, err := s.design(ctx, goal)
	if err != nil {
		return nil, err
	}
	if result.gap == 0 {
		shortfall, err := s.explain(ctx, result, design.MinGap)
		if err != nil {
			return nil, err
		}
		return nil, &Infeasible{Shortfall: *shortfall}
	}
	m := result.matrix(s)
	if err := s.verify(m); err != nil {
		return nil, err
	}
	if need := NeededGap(s.Rounds); s.Rounds > 0 && !s.Quick && result.gap < need {
		shortfall, err := s.explain(ctx, result, need)
		if err != nil {
			return nil, err
		}
		m.Notes = append(m.Notes, fmt.Sprintf("the weights have a gap of only %.2g, so the agents need about %.0f rounds to reach the subspace, and have %d. %s",
			result.gap, neededTimeConstants/result.gap, s.Rounds, strings.Join(shortfall.causesAndRemedies(), " ")))
	}
	return m, nil
}

// CheckLaplacianSize refuses a Laplacian subspace that is sure to be too large for
// the rule to design for. Finding its eigenvectors first would take long on such a graph.
func CheckLaplacianSize(g *graph.Graph, rank int, rule Rule) error {
	if rank <= 1 || g.Agents() <= design.MaxRows || len(g.Components()) > 1 {
		return nil
	}
	switch rule.(type) {
	case *Optimal:
		return withWaysToShrink(design.TooManyRows(g.Agents(), design.MaxRows))
	case *LeastError:
		if err := design.CheckSparseSize(len(g.Links()), rank); err != nil && !g.Directed {
			return withWaysToShrink(err)
		}
	}
	return nil
}

func withWaysToShrink(tooLarge error) error {
	return fmt.Errorf("%w; use fewer agents or a lower rank, or give the weights as a file; on undirected graphs the rule least-error reaches further than optimal", tooLarge)
}

// NeededGap returns the least gap that is of use in a run of so many rounds.
func NeededGap(rounds int) float64 { return min(neededTimeConstants/float64(rounds), ampleGap) }

// designed is the outcome for every part of a subspace, or for those up to the first without weights.
type designed struct {
	parts     []*part
	solutions []*design.Solution
	// worst is the part with the least gap, which is that of the whole.
	worst int
	gap   float64
	// plain counts the rows of parts that were too large to design, and got Metropolis weights.
	plain int
}

func (s Setting) design(ctx context.Context, goal design.Goal) (*designed, error) {
	d := &designed{parts: split(s.Graph, s.Subspace), gap: 1}
	iteration := 0
	progress := func(gap float64) {
		iteration++
		if s.Progress != nil {
			s.Progress(iteration, min(gap, d.gap))
		}
	}
	for i, p := range d.parts {
		solution, err := p.solve(ctx, goal, progress)
		if errors.Is(err, design.ErrTooLarge) && p.rank() == 1 && !p.Directed {
			// The gap is not known, and Inspect will tell it.
			solution = &design.Solution{A: p.metropolis(), Gap: 1, Bound: 1, Converged: true}
			err = nil
			d.plain += len(p.rows)
		}
		if errors.Is(err, design.ErrTooLarge) {
			err = withWaysToShrink(err)
		}
		if err != nil {
			return nil, err
		}
		d.solutions = append(d.solutions, solution)
		if solution.Gap < d.gap {
			d.worst, d.gap = i, solution.Gap
		}
		if d.gap == 0 || d.gap < goal.Enough {
			break
		}
	}
	return d, nil
}

// solve designs the part's weights, and spares the solver the cases that are plain.
func (p *part) solve(ctx context.Context, goal design.Goal, progress func(gap float64)) (*design.Solution, error) {
	if a := p.projection(); a != nil {
		return &design.Solution{A: a, Gap: 1, Bound: 1, Converged: true}, nil
	}
	if len(p.pieces()) > 1 {
		return &design.Solution{Converged: true}, nil
	}
	if err := p.CheckSizeFor(goal); err != nil {
		return nil, err
	}
	if ceiling := slices.Min(p.Ceilings()); ceiling < max(design.MinGap, goal.Enough) {
		return &design.Solution{Bound: ceiling, Converged: true}, nil
	}
	return solutions.solve(ctx, p.Problem, goal, progress)
}

// matrix puts the parts' weights together.
func (d *designed) matrix(s Setting) *Matrix {
	var entries []format.Entry
	for at, p := range d.parts {
		for i, row := range p.rows {
			columns, values := d.solutions[at].A.Row(i)
			for n, j := range columns {
				entries = append(entries, format.Entry{Row: row, Column: p.rows[j], Value: values[n]})
			}
		}
	}
	u := s.Subspace
	m := fromSparse(s.Graph, u.Dims, sparseOf(newLayout(u.Dims, u.Blocks).size(), entries))
	m.gap = d.gap
	if d.plain > 0 {
		m.Notes = append(m.Notes, fmt.Sprintf("%d rows are past the limits for designing weights (%d tied together, or %d links), so they have Metropolis weights: valid, but not the fastest",
			d.plain, design.MaxRows, design.MaxLinks))
	}
	if worst := d.solutions[d.worst]; !worst.Converged && worst.Bound > 1.02*worst.Gap && !s.Quick {
		m.Notes = append(m.Notes, fmt.Sprintf("the search for weights stopped early: they are valid, with a gap of %.3g, and the best may reach %.3g", worst.Gap, worst.Bound))
	}
	if slices.ContainsFunc(d.solutions, func(s *design.Solution) bool { return s.Approximate }) {
		m.Notes = append(m.Notes, "on a network this large the weights are the best of a few families: valid, but not those of the very least error")
	}
	return m
}

// maxDesignedResidual is the most by which designed weights may miss (12) and (13).
const maxDesignedResidual = 1e-12

// verify refuses weights that rounding kept from meeting the equalities.
func (s Setting) verify(m *Matrix) error {
	v := newView(m, s.Subspace)
	for _, c := range []condition{rightCondition, leftCondition} {
		if worst := worstResidual(v.side(c), v.basis); !(worst.size <= maxDesignedResidual) {
			return fmt.Errorf("the weights cannot be made to meet condition %s, to better than %.1g, because the equations near agent %q all but follow from one another; "+
				"if the basis was rounded, save it with 17 digits, or else add links there", c.name, worst.size, v.names[v.agent(worst.row)])
		}
	}
	return nil
}
