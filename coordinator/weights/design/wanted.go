package design

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/internal/linalg"
)

// strain returns, for each row, how far the slowest directions leave the subspace
// within its neighbourhood. They are those of the lower side's dual, and they bend most at a bottleneck.
func (s *solver) strain() []float64 {
	dual, strains := s.sides[lower].dual, make([]float64, s.rows-s.half)
	for i, l := range s.constraints.locals {
		around, _ := s.pattern.unit.Row(i)
		seen, strain := make([]float64, len(around)), 0.0
		for at, j := range around {
			for n, k := range around {
				seen[n] = dual.At(int(j), int(k))
			}
			strain += seen[at]
			for _, v := range l.span {
				strain -= v[at] * linalg.Dot(v, seen)
			}
		}
		strains[i%len(strains)] += strain
	}
	return strains
}

// wanted returns, for each row, the missing link along which the gap would rise
// fastest, the steepest first. The slope is what the duals would miss of that link's equation.
func (s *solver) wanted() [][2]int {
	miss := make([]float64, len(s.x))
	for _, side := range s.sides {
		s.pattern.sample(miss, side.sign, side.dual)
	}
	multipliers := s.constraints.multipliers(miss, s.basis.RawMatrix().Cols)
	pull := linalg.Product(multipliers, s.basis.T())
	var links [][2]int
	slopes := make([]float64, s.rows)
	for i := range s.rows {
		linked, _ := s.pattern.unit.Row(i)
		best := -1
		for j := range s.rows {
			if len(linked) > 0 && int(linked[0]) == j {
				linked = linked[1:]
				continue
			}
			slope := math.Abs(2*(s.sides[lower].dual.At(i, j)-s.sides[upper].dual.At(i, j)) - pull.At(i, j) - pull.At(j, i))
			if best < 0 || slope > slopes[i] {
				best, slopes[i] = j, slope
			}
		}
		if best >= 0 {
			links = append(links, [2]int{i, best})
		}
	}
	slices.SortStableFunc(links, func(a, b [2]int) int { return cmp.Compare(slopes[b[0]], slopes[a[0]]) })
	return links
}

// multipliers returns the Λ for which the symmetric part of ΛUᵀ comes nearest to x on the pattern.
func (c *constraints) multipliers(x []float64, rank int) *mat.Dense {
	c.measure(x)
	c.gram.Solve(c.misses)
	multipliers := mat.NewDense(len(c.locals), rank, nil)
	for i, l := range c.locals {
		for a, mix := range l.mix {
			linalg.AddScaled(multipliers.RawRowView(i), c.misses[c.first[i]+a], mix)
		}
	}
	return multipliers
}
