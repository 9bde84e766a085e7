package graph

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
)

// readJSON reads the node-link form of NetworkX and D3.
func (f *File) readJSON(text []byte) (*builder, error) {
	var doc struct {
		Directed            bool
		Nodes, Links, Edges []map[string]json.RawMessage
	}
	err := json.Unmarshal(text, &doc)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, f.errorf(1+bytes.Count(unixLines(text[:syntax.Offset]), []byte("\n")), "the JSON is broken: %w", err)
	}
	if err != nil || doc.Nodes == nil || doc.Links == nil && doc.Edges == nil {
		return nil, f.errorf(0, `want node-link JSON, with a list of "nodes" and one of "links" or "edges"; in Python, networkx.node_link_data(graph) makes it`)
	}
	var e elements
	for k, object := range doc.Nodes {
		attributes := jsonAttributes(object)
		id, given := attributes["id"]
		if !given { // links then name a node by its name, or by its place
			id = strconv.Itoa(k)
			e.nameAttribute = "name"
		}
		e.nodes = append(e.nodes, node{id: id, attributes: attributes})
	}
	ids := map[string]string{}
	for _, n := range e.nodes {
		ids[n.attributes["name"]] = n.id
	}
	for _, n := range e.nodes {
		ids[n.id] = n.id
	}
	for _, object := range append(doc.Links, doc.Edges...) {
		attributes := jsonAttributes(object)
		var ends [2]string
		for i, key := range []string{"source", "target"} {
			end, given := attributes[key]
			if !given {
				return nil, f.errorf(0, "link %d has no %s", len(e.edges)+1, key)
			}
			ends[i] = cmp.Or(ids[end], end)
		}
		e.edges = append(e.edges, edge{source: ends[0], target: ends[1], directed: doc.Directed, weight: f.weightAmong(attributes)})
	}
	return f.assemble(e)
}

func jsonAttributes(object map[string]json.RawMessage) map[string]string {
	attributes := make(map[string]string, len(object))
	for key, value := range object {
		attributes[strings.ToLower(key)] = jsonText(value)
	}
	return attributes
}

// jsonText writes a list as Python writes the tuple that it was, so that (0, 1) has one name in every format.
func jsonText(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) == nil {
		return text
	}
	var items []json.RawMessage
	if json.Unmarshal(value, &items) == nil {
		words := make([]string, len(items))
		for i, item := range items {
			words[i] = string(item)
		}
		return "(" + strings.Join(words, ", ") + ")"
	}
	if whole, ok := strings.CutSuffix(string(value), ".0"); ok {
		return whole
	}
	return string(value)
}
