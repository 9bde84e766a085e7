// Package graph makes and reads the networks that agents live on.
package graph

import (
	"slices"
	"strconv"

	"github.com/psimesh/psimesh/proto/section"
)

// Graph is a network of named agents, without self loops or repeated links.
type Graph struct {
	Names []string
	// Neighbours[k] are the agents that k hears, in rising order.
	Neighbours [][]int
	Directed   bool
	// Positions has one point for each agent, or is nil.
	Positions [][]float64
	// Notes tell the user of anything that was assumed or left out.
	Notes []string
}

// Link carries estimates from From to To, and back unless the graph is directed.
type Link struct{ From, To int }

// Source is a scenario's graph section.
type Source interface {
	Build(Setting) (*Graph, error)
}

// Setting is what a Source may use.
type Setting struct {
	Seed  uint64
	Files section.Files
}

// New returns the graph of the links, leaving out self loops and repeats.
func New(names []string, links []Link, directed bool) *Graph {
	g := &Graph{Names: names, Neighbours: make([][]int, len(names)), Directed: directed}
	for _, link := range links {
		if link.From == link.To {
			continue
		}
		g.Neighbours[link.To] = append(g.Neighbours[link.To], link.From)
		if !directed {
			g.Neighbours[link.From] = append(g.Neighbours[link.From], link.To)
		}
	}
	for k, neighbours := range g.Neighbours {
		slices.Sort(neighbours)
		g.Neighbours[k] = slices.Compact(neighbours)
	}
	return g
}

// Numbered returns the names "0" to n−1.
func Numbered(n int) []string {
	names := make([]string, n)
	for k := range names {
		names[k] = strconv.Itoa(k)
	}
	return names
}

// Agents returns the number of agents.
func (g *Graph) Agents() int { return len(g.Names) }

// Hears reports whether l is a neighbour of k.
func (g *Graph) Hears(k, l int) bool {
	_, found := slices.BinarySearch(g.Neighbours[k], l)
	return found
}

// Links lists each link once; in an undirected graph From is below To.
func (g *Graph) Links() []Link {
	var links []Link
	for k, neighbours := range g.Neighbours {
		for _, l := range neighbours {
			if g.Directed || l < k {
				links = append(links, Link{From: l, To: k})
			}
		}
	}
	return links
}
