package graph

import (
	"fmt"

	"github.com/psimesh/psimesh/proto/section"
)

// Limits on any graph.
const (
	MaxAgents = 1_000_000
	MaxLinks  = 20_000_000
)

// Kinds lists the graphs that a scenario may ask for.
var Kinds = section.Table[Source]{
	{Name: "erdos-renyi", Doc: "each pair is linked with one probability", New: func() Source { return &ErdosRenyi{} }},
	{Name: "geometric", Doc: "random points in the unit square, linked within a radius", New: func() Source { return &Geometric{} }},
	{Name: "ring", Doc: "a cycle", New: func() Source { return &Ring{Reach: 1} }},
	{Name: "path", Doc: "a line", New: func() Source { return &Path{} }},
	{Name: "star", Doc: "agent 0 is linked to all others", New: func() Source { return &Star{} }},
	{Name: "grid", Doc: "a square lattice, numbered row by row", New: func() Source { return &Grid{} }},
	{Name: "complete", Doc: "every pair is linked", New: func() Source { return &Complete{} }},
	{Name: "regular", Doc: "random, with one degree for all", New: func() Source { return &Regular{Degree: 4} }},
	{Name: "small-world", Doc: "a ring with some links rewired (Watts–Strogatz)", New: func() Source { return &SmallWorld{Degree: 4, Probability: 0.1} }},
	{Name: "scale-free", Doc: "grown by preferential attachment (Barabási–Albert)", New: func() Source { return &ScaleFree{Attach: 2} }},
	{Name: "exponential", Doc: "directed: agent k hears k + 1, k + 2, k + 4 and so on, all at once or one in each round", New: func() Source { return &Exponential{} }},
	{Name: "file", Doc: "an edge list, an adjacency matrix, or a file of GraphML, GML, DOT, node-link JSON, Pajek or Matrix Market", New: func() Source { return &File{} }},
	{Name: "coordinates", Doc: "places from a table, linked by radius or to their nearest", New: func() Source { return &Coordinates{} }},
	{Name: "sequence", Doc: "graphs from a table, which take turns", New: func() Source { return &Sequence{} }},
}

// Size holds the keys that most generated graphs share.
type Size struct {
	Agents int `json:"agents" doc:"the number of agents" min:"1" required:"true"`
	Sampling
}

// checkSize refuses a graph that is past a limit, before it is made.
func checkSize(agents int, links float64) error {
	if agents < 1 || agents > MaxAgents {
		return section.Errorf("agents", "want from 1 up to the limit of %d agents, not %d", MaxAgents, agents)
	}
	if links > MaxLinks {
		return fmt.Errorf("the graph would have about %.3g links, and the limit is %d; use fewer agents or fewer links for each", links, MaxLinks)
	}
	return nil
}

func pairs(agents int) float64 { return float64(agents) * float64(agents-1) / 2 }
