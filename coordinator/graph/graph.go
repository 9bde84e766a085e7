// Package graph makes and reads the networks that agents live on.
package graph

import (
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto/section"
)

// Graph is a network of named agents, without self loops or repeated links.
type Graph struct {
	Names []string
	// Neighbours[k] are the agents that k hears, in rising order.
	Neighbours [][]int
	// Weights[k][i] is what a file gave the link from Neighbours[k][i] to k. It is nil if all are 1.
	Weights  [][]float64
	Directed bool
	// Turns, if set, are the links of each graph of a sequence. Neighbours are those of all together.
	Turns [][]Link
	// Positions has one point for each agent, or is nil.
	Positions [][]float64
	// Spherical says that they are longitudes and latitudes, in degrees.
	Spherical bool
	// Notes tell the user of anything that was assumed or left out.
	Notes []string

	places atomic.Pointer[map[string]int] // of the names, made on first use
}

// Link carries estimates from From to To, and back unless the graph is directed.
type Link struct{ From, To int }

// Source is a scenario's graph section.
type Source interface {
	Build(Setting) (*Graph, error)
}

// Peers returns to how many neighbours an agent sends in a round, or 0 for all.
func Peers(source Source) int {
	if sampled, ok := source.(interface{ peers() int }); ok {
		return sampled.peers()
	}
	return 0
}

// Setting is what a Source may use.
type Setting struct {
	Seed  uint64
	Files section.Files
	// Measured names the agents that the task has data for, or is nil. A graph
	// made from coordinates links only those.
	Measured []string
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
	links := slices.Grow([]Link(nil), g.LinkCount())
	for k, neighbours := range g.Neighbours {
		for _, l := range neighbours {
			if g.Directed || l < k {
				links = append(links, Link{From: l, To: k})
			}
		}
	}
	return links
}

// LinkCount returns how many Links there are.
func (g *Graph) LinkCount() (count int) {
	for _, neighbours := range g.Neighbours {
		count += len(neighbours)
	}
	if g.Directed {
		return count
	}
	return count / 2
}

// Index returns the place of the named agent.
func (g *Graph) Index(name section.Name) (int, error) {
	places := g.places.Load()
	if places == nil {
		made := make(map[string]int, len(g.Names))
		for k, name := range g.Names {
			made[name] = k
		}
		places = &made
		g.places.Store(places)
	}
	if k, ok := (*places)[string(name)]; ok {
		return k, nil
	}
	if last := len(g.Names) - 1; last > 0 && slices.Equal(g.Names, Numbered(last+1)) {
		return 0, fmt.Errorf("unknown agent %s; the agents are numbered from 0 to %d", format.Quote(string(name)), last)
	}
	return 0, section.Unknown("agent", string(name), g.Names)
}

// Restrict returns the graph among some agents, which are given in rising
// order. Agent i of the result is agents[i] of g.
func (g *Graph) Restrict(agents []int) *Graph {
	part := &Graph{Neighbours: make([][]int, len(agents)), Directed: g.Directed, Spherical: g.Spherical, Notes: slices.Clone(g.Notes)}
	part.Names = g.namesOf(agents)
	for i, k := range agents {
		for _, l := range g.Neighbours[k] {
			if j, kept := slices.BinarySearch(agents, l); kept {
				part.Neighbours[i] = append(part.Neighbours[i], j)
			}
		}
		if g.Weights != nil {
			weights := make([]float64, len(part.Neighbours[i]))
			for n, j := range part.Neighbours[i] {
				weights[n] = g.Weight(k, agents[j])
			}
			part.Weights = append(part.Weights, weights)
		}
		if g.Positions != nil {
			part.Positions = append(part.Positions, g.Positions[k])
		}
	}
	return part
}

func (g *Graph) namesOf(agents []int) []string {
	names := make([]string, len(agents))
	for i, k := range agents {
		names[i] = g.Names[k]
	}
	return names
}

func (g *Graph) notef(note string, args ...any) {
	g.Notes = append(g.Notes, fmt.Sprintf(note, args...))
}
