package graph

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/num"
	"github.com/psimesh/psimesh/proto/section"
)

// elements is what GraphML and GML have in common: nodes with ids and
// attributes, and edges between the ids, in any order.
type elements struct {
	nodes []node
	edges []edge
}

type node struct {
	id         string
	attributes map[string]string // by their names in lower case
	line       int
}

type edge struct {
	source, target string
	directed       bool
	line           int
}

func (f *File) assemble(e elements) (*draft, error) {
	d := &draft{directed: slices.ContainsFunc(e.edges, func(e edge) bool { return e.directed })}
	places := make(map[string]int, len(e.nodes))
	for k, n := range e.nodes {
		if _, repeated := places[n.id]; repeated {
			return nil, f.errorf(n.line, "two nodes have the id %s", format.Quote(n.id))
		}
		places[n.id] = k
		name, named := n.id, true
		if f.NameAttribute != "" {
			name, named = n.attributes[strings.ToLower(f.NameAttribute)]
		}
		if !named {
			return nil, f.errorf(n.line, "node %s: %w", format.Quote(n.id), section.Unknown("attribute", f.NameAttribute, slices.Sorted(maps.Keys(n.attributes))))
		}
		if err := d.declare(name, n.position()); err != nil {
			return nil, f.errorf(n.line, "%w", err)
		}
	}
	for _, link := range e.edges {
		for _, id := range []string{link.source, link.target} {
			if _, known := places[id]; !known {
				return nil, f.errorf(link.line, "an edge ends at %s, but no node has that id", format.Quote(id))
			}
		}
		err := d.join(places[link.source], places[link.target])
		if err == nil && d.directed && !link.directed {
			err = d.join(places[link.target], places[link.source])
		}
		if err != nil {
			return nil, f.errorf(link.line, "%w", err)
		}
	}
	return d, nil
}

// position returns nil if the node has none.
func (n node) position() []float64 {
	for _, axes := range [][2]string{{"longitude", "latitude"}, {"lon", "lat"}, {"x", "y"}} {
		x, xErr := strconv.ParseFloat(n.attributes[axes[0]], 64)
		y, yErr := strconv.ParseFloat(n.attributes[axes[1]], 64)
		if xErr == nil && yErr == nil && num.Finite(x+y) {
			return []float64{x, y}
		}
	}
	return nil
}
