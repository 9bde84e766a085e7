package design

import (
	"math"
	"slices"

	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/internal/linalg"
)

// timesCovered is after how many cliques a link no longer starts one of its own.
// Cliques must overlap in as many agents as the rank to act as one.
const timesCovered = 3

// Cliques returns maximal cliques that together hold every link of an undirected graph.
func Cliques(links [][]int) [][]int {
	covered := make([][]int, len(links))
	for k := range covered {
		covered[k] = make([]int, len(links[k]))
	}
	var cliques [][]int
	for k := range links {
		for i, l := range links[k] {
			if l < k || covered[k][i] >= timesCovered {
				continue
			}
			clique := grow(links, k, l)
			for j, a := range clique {
				for _, b := range clique[j+1:] {
					place, _ := slices.BinarySearch(links[a], b)
					covered[a][place]++
				}
			}
			cliques = append(cliques, clique)
		}
	}
	slices.SortFunc(cliques, slices.Compare)
	return slices.CompactFunc(cliques, slices.Equal)
}

// grow returns a maximal clique that holds a link, in rising order.
func grow(links [][]int, k, l int) []int {
	clique, candidates := []int{k}, slices.Clone(links[k])
	for {
		clique = append(clique, l)
		candidates = slices.DeleteFunc(candidates, func(j int) bool {
			_, linked := slices.BinarySearch(links[l], j)
			return !linked
		})
		if len(candidates) == 0 {
			slices.Sort(clique)
			return clique
		}
		l = candidates[l%len(candidates)] // any will do, and varying the choice varies the cliques
	}
}

// cliqueSum is L = Σ_C x_C (I − P_C), where P_C projects on the subspace as the
// clique C alone sees it. For any x ≥ 0 it has LU = 0 and no negative eigenvalue.
type cliqueSum struct {
	pattern *pattern
	terms   []cliqueTerm
}

type cliqueTerm struct {
	rows   []int
	span   [][]float64
	weight float64
}

// newCliqueSum starts from the clique rule, whose x_C is 1 over the most cliques that a member is in.
func newCliqueSum(p Problem, pattern *pattern) *cliqueSum {
	c := &cliqueSum{pattern: pattern}
	memberships := make([]int, len(p.Neighbours))
	for _, rows := range Cliques(p.Neighbours) {
		span := newLocal(p.Basis, rows).span
		if len(span) == len(rows) {
			continue
		}
		c.terms = append(c.terms, cliqueTerm{rows: rows, span: span})
		for _, i := range rows {
			memberships[i]++
		}
	}
	for t, term := range c.terms {
		most := 0
		for _, i := range term.rows {
			most = max(most, memberships[i])
		}
		c.terms[t].weight = 1 / float64(most)
	}
	return c
}

// matrix returns L.
func (c *cliqueSum) matrix() *linalg.Sparse {
	l := c.pattern.unit.With(make([]float64, len(c.pattern.variable)))
	for _, term := range c.terms {
		for a, i := range term.rows {
			columns, values := l.Row(i)
			at := 0
			for b, j := range term.rows {
				for int(columns[at]) < j {
					at++
				}
				entry := 0.0
				if a == b {
					entry = 1
				}
				for _, q := range term.span {
					entry -= q[a] * q[b]
				}
				values[at] += term.weight * entry
			}
		}
	}
	return l
}

const (
	probes = 16
	// discount is added to L before it is inverted. Modes slower than that are slower
	// than the agents' own learning, and would take a solver long to find.
	discount = 0.003
	// topEigenvalue keeps the eigenvalues of A above −0.9.
	topEigenvalue = 1.9
)

// improve moves each x_C towards where F is least. The derivative of F is half of
// tr((I − P_C)(2I − L)⁻²) − tr((I − P_C)L⁻²), so x_C is scaled by a power of their
// ratio, which random probes estimate.
func (c *cliqueSum) improve(normals []float64) {
	l := c.matrix()
	if top := topOf(l); top > topEigenvalue {
		c.scale(topEigenvalue / top)
		l = c.matrix()
	}
	slow := solveShifted(l, 1, discount, normals)
	fast := solveShifted(l, -1, 2, normals)
	for t, term := range c.terms {
		ratio := term.energy(slow) / term.energy(fast)
		if ratio > 0 && !math.IsInf(ratio, 0) {
			c.terms[t].weight *= math.Sqrt(math.Sqrt(min(ratio, 16)))
		}
	}
}

func (c *cliqueSum) scale(factor float64) {
	for t := range c.terms {
		c.terms[t].weight *= factor
	}
}

// energy returns ‖(I − P_C) y‖², summed over the probes. Row i of y has entry i of each.
func (t cliqueTerm) energy(y [][]float64) (sum float64) {
	rows := make([][]float64, len(t.rows))
	for a, i := range t.rows {
		rows[a] = y[i]
		sum += linalg.Dot(y[i], y[i])
	}
	var along [probes]float64
	for _, q := range t.span {
		kernel.Mix(along[:], q, rows)
		sum -= linalg.Dot(along[:], along[:])
	}
	return sum
}

// solveShifted returns roughly (shift·I + sign·L)⁻¹z for all probes, by rows.
func solveShifted(l *linalg.Sparse, sign, shift float64, z []float64) [][]float64 {
	y, _ := linalg.CG{Tolerance: 0.03, Steps: 80, Apply: func(out, x []float64) {
		l.ApplyToRows(out, x, probes)
		linalg.Scale(out, sign)
		linalg.AddScaled(out, shift, x)
	}}.Solve(z)
	return slices.Collect(slices.Chunk(y, probes))
}

// topOf returns the largest eigenvalue of L.
func topOf(l *linalg.Sparse) float64 {
	_, top, _ := linalg.Extremes(l.Apply, l.Size(), 80)
	return top
}
