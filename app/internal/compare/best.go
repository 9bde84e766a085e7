package compare

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/psimesh/psimesh/app/internal/report"
	"github.com/psimesh/psimesh/internal/format"
)

// higherIsBetter holds for scores. Errors, losses and costs are better lower.
func higherIsBetter(figure string) bool {
	return slices.ContainsFunc([]string{"accuracy", "auc", "gap", "per_second"}, func(ending string) bool { return strings.HasSuffix(figure, ending) })
}

// bestFirst orders groups from the best by the main figure. One with a seed
// that lacks the figure comes after all others that have it.
func (c *Comparison) bestFirst(groups []Group) func(a, b Group) int {
	figure := c.mainFigure(groups)
	sortKey := func(g Group) (class int, value float64) {
		value = g.Figures[figure].number()
		if higherIsBetter(figure) {
			value = -value
		}
		switch {
		case math.IsNaN(value):
			return 2, 0
		case g.Figures[figure].Seeds < len(g.Runs):
			return 1, value
		}
		return 0, value
	}
	return func(a, b Group) int {
		classA, valueA := sortKey(a)
		classB, valueB := sortKey(b)
		return cmp.Or(classA-classB, cmp.Compare(valueA, valueB))
	}
}

// alternatives gathers the groups that differ only in one swept value.
func alternatives(groups []Group, swept int) [][]Group {
	var sets [][]Group
	for _, g := range groups {
		i := slices.IndexFunc(sets, func(set []Group) bool {
			other := set[0].Setting
			return other.Case == g.Case && slices.Equal(other.Values[:swept], g.Values[:swept]) && slices.Equal(other.Values[swept+1:], g.Values[swept+1:])
		})
		if i < 0 {
			i = len(sets)
			sets = append(sets, nil)
		}
		sets[i] = append(sets[i], g)
	}
	return sets
}

// bestOver keeps the best group of each set of alternatives.
func (c *Comparison) bestOver(groups []Group, swept int) []Group {
	var best []Group
	order := c.bestFirst(groups)
	for _, set := range alternatives(groups, swept) {
		best = append(best, slices.MinFunc(set, order))
	}
	return best
}

// bestKey returns the swept key whose best value is kept, or -1. A preview has nothing to choose by.
func (c *Comparison) bestKey() int {
	if c.Status == "" {
		return -1
	}
	return slices.Index(c.Swept, c.Best)
}

// Kept returns the groups that the table and the curves show.
func (c *Comparison) Kept() []Group {
	if swept := c.bestKey(); swept >= 0 {
		return c.bestOver(c.Groups(), swept)
	}
	return c.Groups()
}

// markBest sets Run.Best.
func (c *Comparison) markBest() {
	if c.bestKey() < 0 {
		return
	}
	kept := c.Kept()
	for i := range c.Runs {
		r := &c.Runs[i]
		r.Best = new(slices.ContainsFunc(kept, func(g Group) bool { return g.equal(r.Setting) }))
	}
}

// Discarded reports a run that ended, and whose swept value was not kept. Whether it
// diverged or met its expectations then says nothing about the comparison.
func (r *Run) Discarded() bool { return r.Ended() && r.Best != nil && !*r.Best }

// bestNotes says how the rows were chosen, and where a wider sweep might do better.
func (c *Comparison) bestNotes(notes *report.Rows) {
	swept := c.bestKey()
	if swept < 0 {
		return
	}
	groups := c.Groups()
	notes.Add("best", report.Plain, "each row has the %s that gave the best %s; %s has all runs", c.Best, c.mainFigure(groups), TableFile)
	x := xAxis{swept: swept}.over(groups)
	if x.numbers == nil {
		return
	}
	var atEdge []string
	order := c.bestFirst(groups)
	for _, set := range alternatives(groups, swept) {
		best := slices.MinFunc(set, order)
		below := slices.ContainsFunc(set, func(g Group) bool { return x.position(g) < x.position(best) })
		above := slices.ContainsFunc(set, func(g Group) bool { return x.position(g) > x.position(best) })
		if best.Completed > 0 && below != above {
			atEdge = append(atEdge, c.Label(best.Setting))
		}
	}
	if len(atEdge) > 0 {
		notes.Add("best", report.Doubt, "is at an end of the sweep for %s, so a value beyond it may be better", format.List(atEdge))
	}
}
