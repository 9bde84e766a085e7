package graph

import (
	"cmp"
	"slices"

	"github.com/psimesh/psimesh/internal/num"
)

// Components returns the groups of agents that can all reach one another,
// largest first, each in rising order.
func (g *Graph) Components() [][]int {
	// Kosaraju: walk one way, and then back from the agents that were finished last.
	starts := num.UpTo(g.Agents())
	if g.Directed {
		listeners := make([][]int, g.Agents())
		for _, link := range g.Links() {
			listeners[link.From] = append(listeners[link.From], link.To)
		}
		starts = slices.Concat(walk(listeners, starts)...)
		slices.Reverse(starts)
	}
	components := walk(g.Neighbours, starts)
	for _, component := range components {
		slices.Sort(component)
	}
	slices.SortFunc(components, func(a, b []int) int { return cmp.Or(len(b)-len(a), a[0]-b[0]) })
	return components
}

// walk searches depth first from each start that it has not yet seen, and
// returns each search's agents in the order in which it finished them.
func walk(next [][]int, starts []int) (searches [][]int) {
	seen, tried := make([]bool, len(next)), make([]int, len(next))
	for _, start := range starts {
		if seen[start] {
			continue
		}
		seen[start] = true
		var finished []int
		for stack := []int{start}; len(stack) > 0; {
			k := stack[len(stack)-1]
			if tried[k] == len(next[k]) {
				finished = append(finished, k)
				stack = stack[:len(stack)-1]
				continue
			}
			l := next[k][tried[k]]
			tried[k]++
			if !seen[l] {
				seen[l] = true
				stack = append(stack, l)
			}
		}
		searches = append(searches, finished)
	}
	return searches
}
