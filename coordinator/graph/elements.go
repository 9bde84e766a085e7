package graph

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/num"
	"github.com/psimesh/psimesh/proto/section"
)

// elements is what GraphML, GML, JSON and Pajek have in common: nodes with ids and
// attributes, and edges between the ids, in any order.
type elements struct {
	nodes []node
	edges []edge
	// nameAttribute is what names the agents, unless the user says otherwise. By default their ids do.
	nameAttribute string
	note          string // of what was left out
}

type node struct {
	id         string
	attributes map[string]string // by their names in lower case
	line       int
}

type edge struct {
	source, target string
	directed       bool
	weight         string // or empty
	line           int
}

// isWeight reports whether a link's attribute is the one with its weight.
func (f *File) isWeight(attribute string) bool {
	return f.Weight != noWeight && strings.EqualFold(attribute, cmp.Or(string(f.Weight), usualWeight))
}

// weightAmong returns the weight among a link's attributes, whose names are in lower case. GML and D3 call it value.
func (f *File) weightAmong(attributes map[string]string) string {
	switch f.Weight {
	case "":
		return cmp.Or(attributes["weight"], attributes["value"])
	case noWeight:
		return ""
	}
	return attributes[strings.ToLower(string(f.Weight))]
}

func (f *File) assemble(e elements) (*builder, error) {
	d := &builder{spherical: true, directed: slices.ContainsFunc(e.edges, func(e edge) bool { return e.directed })}
	if e.note != "" {
		d.notef(string(f.File), "%s", e.note)
	}
	names, err := f.nameNodes(d, e)
	if err != nil {
		return nil, err
	}
	places := make(map[string]int, len(e.nodes))
	for k, n := range e.nodes {
		if _, repeated := places[n.id]; repeated {
			return nil, f.errorf(n.line, "two nodes have the id %s", format.Quote(n.id))
		}
		places[n.id] = k
		position, spherical := n.position()
		d.spherical = d.spherical && spherical
		if err := d.declare(names[k], position); err != nil {
			return nil, f.errorf(n.line, "%w", err)
		}
	}
	for _, link := range e.edges {
		if err := d.addEdge(link, places); err != nil {
			return nil, f.errorf(link.line, "%w", err)
		}
	}
	return d, nil
}

func (d *builder) addEdge(link edge, places map[string]int) error {
	for _, id := range []string{link.source, link.target} {
		if _, known := places[id]; !known {
			return fmt.Errorf("an edge ends at %s, but no node has that id", format.Quote(id))
		}
	}
	weight, err := strconv.ParseFloat(link.weight, 64)
	if err != nil || !num.Finite(weight) {
		weight = math.NaN()
	}
	err = d.join(places[link.source], places[link.target], weight)
	if err == nil && d.directed && !link.directed {
		err = d.join(places[link.target], places[link.source], weight)
	}
	return err
}

// nameNodes adds its id to a name that several nodes share, and uses it alone for a node that has none.
func (f *File) nameNodes(d *builder, e elements) ([]string, error) {
	attribute := strings.ToLower(cmp.Or(f.NameAttribute, e.nameAttribute))
	uses := map[string]int{}
	for _, n := range e.nodes {
		uses[n.attributes[attribute]]++
	}
	if f.NameAttribute != "" && attribute != "id" && len(e.nodes) > 0 && uses[""] == len(e.nodes) {
		return nil, f.errorf(0, "%w", section.Unknown("attribute", f.NameAttribute, slices.Sorted(maps.Keys(e.nodes[0].attributes))))
	}
	var names, changed []string
	labelled := false
	for _, n := range e.nodes {
		name := n.attributes[attribute]
		switch {
		case uses[""] == len(e.nodes):
			name = n.id
			labelled = labelled || cmp.Or(n.attributes["label"], name) != name
		case name == "" || uses[name] > 1:
			name = strings.TrimSpace(name + " (" + n.id + ")")
			changed = append(changed, name)
		}
		names = append(names, name)
	}
	if changed != nil {
		d.notef(string(f.File), "added the ids of %s whose %s is missing or repeated: %s", format.Count(len(changed), "agent"), attribute, format.List(changed))
	}
	if labelled && attribute == "" {
		d.notef(string(f.File), "the agents are named by their ids; name_attribute: label uses their labels")
	}
	return names, nil
}

// position returns nil if the node has none.
func (n node) position() (point []float64, spherical bool) {
	for _, axes := range [][2]string{{"longitude", "latitude"}, {"lon", "lat"}, {"x", "y"}} {
		x, xErr := strconv.ParseFloat(n.attributes[axes[0]], 64)
		y, yErr := strconv.ParseFloat(n.attributes[axes[1]], 64)
		if xErr == nil && yErr == nil && num.Finite(x+y) {
			return []float64{x, y}, axes[0] != "x"
		}
	}
	return nil, false
}
