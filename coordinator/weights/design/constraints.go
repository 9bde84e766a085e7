package design

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/internal/linalg"
)

const (
	// rankTolerance is the singular value below which a neighbourhood does not see a direction of the subspace.
	rankTolerance = 3e-13
	// damping keeps the equations' Gram matrix definite, though some always follow from others.
	damping = 2e-13

	// The shares of a vector's length by which it may miss the equations.
	stepTolerance  = 1e-11
	finalTolerance = 1e-16
)

// local is the subspace as a row and its neighbours see it.
type local struct {
	// span has orthonormal vectors, with an entry for each of those rows. The row of L must be orthogonal to them.
	span [][]float64
	// mix has, for each vector of span, the mix of the basis's columns that gives it.
	mix [][]float64
}

func newLocal(basis *mat.Dense, rows []int) local {
	_, rank := basis.Dims()
	seen := mat.NewDense(len(rows), rank, nil)
	for at, i := range rows {
		seen.SetRow(at, basis.RawRowView(i))
	}
	var svd mat.SVD
	var left, right mat.Dense
	svd.Factorize(seen, mat.SVDThin)
	svd.UTo(&left)
	svd.VTo(&right)
	var l local
	for j, value := range svd.Values(nil) {
		if value > rankTolerance {
			mix := make([]float64, rank)
			linalg.AddScaled(mix, 1/value, mat.Col(nil, j, &right))
			l.span = append(l.span, mat.Col(nil, j, &left))
			l.mix = append(l.mix, mix)
		}
	}
	return l
}

// Ceilings returns, for each row, the most gap that its own neighbourhood allows. It
// is 0 where the neighbours' values do not determine the row's in the subspace.
func (p Problem) Ceilings() []float64 {
	ceilings := make([]float64, len(p.Neighbours))
	for i := range ceilings {
		ceilings[i] = p.ceiling(i, p.Around(i))
	}
	return ceilings
}

// CeilingWith returns the ceiling that row i would have with row j as one more neighbour.
func (p Problem) CeilingWith(i, j int) float64 { return p.ceiling(i, append(p.Around(i), j)) }

func (p Problem) ceiling(i int, rows []int) float64 {
	free, at := 1.0, slices.Index(rows, i)
	for _, v := range newLocal(p.Basis, rows).span {
		free -= v[at] * v[at]
	}
	// The row of L is orthogonal to the span and L ⪯ 2I, so L_ii ≤ 2·free, while L_ii ≥ γ·Q_ii.
	q := 1 - linalg.Dot(p.Basis.RawRowView(i), p.Basis.RawRowView(i))
	if q < 1e-12 {
		return 1
	}
	return min(1, max(0, 2*free/q))
}

// constraints are the equations LU = 0, as C·x = 0 on the variables.
type constraints struct {
	*pattern
	locals []local
	first  []int           // the first equation of each row
	gram   linalg.Triangle // the factor of CCᵀ, or nil where conjugate gradients solve with it

	entries, misses []float64
}

func newConstraints(p Problem, pattern *pattern) *constraints {
	c := &constraints{pattern: pattern, first: []int{0}, entries: make([]float64, len(pattern.variable))}
	for i := range p.Neighbours {
		l := newLocal(p.Basis, p.Around(i))
		c.locals = append(c.locals, l)
		c.first = append(c.first, c.first[i]+len(l.span))
	}
	c.misses = make([]float64, c.first[len(c.locals)])
	return c
}

// factorise makes projections fast, in memory that grows with the square of the equations.
func (c *constraints) factorise() {
	c.gram = linalg.NewTriangle(len(c.misses))
	for i := range c.locals {
		columns, units := c.unit.Row(i)
		for at, j := range columns {
			c.addGram(i, at, i, at, units[at]*units[at])
			if j := int(j); j < i {
				c.addGram(i, at, j, c.entry(j, i)-c.unit.Start[j], units[at]*units[at])
			}
		}
	}
	for e, row := range c.gram {
		row[e] += damping
	}
	c.gram.Factorise(damping / 100)
}

// addGram adds the term of one variable, which is at the given places in rows i and j ≤ i.
func (c *constraints) addGram(i, atI, j, atJ int, scale float64) {
	for a, u := range c.locals[i].span {
		row := c.gram[c.first[i]+a][c.first[j]:]
		for b, v := range c.locals[j].span[:min(len(row), len(c.locals[j].span))] {
			row[b] += scale * u[atI] * v[atJ]
		}
	}
}

// measure sets misses to C·x.
func (c *constraints) measure(x []float64) {
	c.scatter(c.entries, x)
	clear(c.misses)
	for i, l := range c.locals {
		kernel.AddProducts(c.misses[c.first[i]:], l.span, [][]float64{c.entries[c.unit.Start[i]:c.unit.Start[i+1]]})
	}
}

// project moves x to the nearest point that meets the equations, and reports whether it does to rounding.
func (c *constraints) project(x []float64, tolerance float64) bool {
	const rounding = 1e-14
	length, last := linalg.Norm(x), math.Inf(1)
	for {
		c.measure(x)
		miss := linalg.Norm(c.misses)
		if !(miss > tolerance*length && miss < 0.8*last) {
			return miss <= max(tolerance, rounding)*length
		}
		last = miss
		if c.gram != nil {
			c.gram.Solve(c.misses)
			c.addNormal(x, -1, c.misses)
		} else if miss < rounding/10*length {
			return true
		} else if !c.iterate(x, rounding/20*length/miss) {
			return false
		}
	}
}

// iterate leaves about the given share of the misses of x, and reports whether it could.
func (c *constraints) iterate(x []float64, share float64) bool {
	normal := make([]float64, len(x))
	solver := linalg.CG{Tolerance: max(share, 1e-9), Steps: int(sparseWork) / (len(c.entries) * (4 + 2*len(c.misses)/len(c.locals)))}
	solver.Apply = func(out, y []float64) {
		clear(normal)
		c.addNormal(normal, 1, y)
		c.measure(normal)
		copy(out, c.misses)
	}
	multipliers, solved := solver.Solve(slices.Clone(c.misses))
	if solved {
		c.addNormal(x, -1, multipliers)
	}
	return solved
}

// addNormal adds scale·Cᵀy to x.
func (c *constraints) addNormal(x []float64, scale float64, y []float64) {
	clear(c.entries)
	for i, l := range c.locals {
		if len(l.span) > 0 {
			kernel.Mix(c.entries[c.unit.Start[i]:c.unit.Start[i+1]], y[c.first[i]:c.first[i+1]], l.span)
		}
	}
	c.gather(x, scale, c.entries)
}

// addPenalty adds scale·CᵀC to a matrix on the variables.
func (c *constraints) addPenalty(to linalg.Triangle, scale float64) {
	for i, l := range c.locals {
		_, units := c.unit.Row(i)
		variables := c.variable[c.unit.Start[i]:c.unit.Start[i+1]]
		for _, u := range l.span {
			for a, v := range variables {
				factor, row := scale*u[a]*units[a], to[v]
				for b, w := range variables[:a+1] {
					row[w] += factor * u[b] * units[b]
				}
			}
		}
	}
}
