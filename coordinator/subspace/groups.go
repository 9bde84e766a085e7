package subspace

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/internal/linalg"
)

// groups sorts the rows of a basis into sets that must be equal.
type groups struct {
	of    []int // each row's group, or -1
	count int
}

func newGroups(rows int) *groups { return &groups{of: slices.Repeat([]int{-1}, rows)} }

// open starts a group.
func (g *groups) open() { g.count++ }

// join puts a row in the latest group, unless it is in a group already.
func (g *groups) join(row int) bool {
	if g.of[row] >= 0 {
		return false
	}
	g.of[row] = g.count - 1
	return true
}

// addSingletons gives each remaining row a group of its own, and returns the first and their number.
func (g *groups) addSingletons() (first, count int) {
	first = slices.Index(g.of, -1)
	for row, group := range g.of {
		if group < 0 {
			g.open()
			g.join(row)
			count++
		}
	}
	return first, count
}

// perEntry turns groups of agents into groups of their entries.
func (g *groups) perEntry(dims []int) *groups {
	sizes := make([]int, g.count)
	for k, group := range g.of {
		sizes[group] = dims[k]
	}
	first := Offsets(sizes)
	entries := &groups{count: first[g.count]}
	for k, group := range g.of {
		for d := range dims[k] {
			entries.of = append(entries.of, first[group]+d)
		}
	}
	return entries
}

// subspace returns the span of the groups' indicators. The rows are all agents or all
// entries, and an entry may be in no group.
func (g *groups) subspace(dims []int) (*Subspace, error) {
	columns, err := zeros(len(g.of), g.count)
	if err != nil {
		return nil, err
	}
	u := &Subspace{Dims: dims, Basis: new(mat.Dense), Blocks: len(g.of) != len(dims)}
	for row, group := range g.of {
		if group < 0 {
			u.Own = append(u.Own, row)
		} else {
			columns[group][row] = 1
		}
	}
	for _, column := range columns {
		linalg.Normalise(column)
	}
	if len(columns) > 0 {
		u.Basis = linalg.FromColumns(columns)
	}
	return u.fullIfSmall(), nil
}
