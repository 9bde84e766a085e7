package graph

import (
	"bytes"
	"errors"
	"fmt"
	"html"
	"strings"

	"github.com/psimesh/psimesh/internal/format"
)

// gml reads the Graph Modelling Language: lists of keys, each with a word, a
// "string" or a [list].
type gml struct {
	elements
	file     *File
	text     []byte // what is left
	line     int
	graphs   int
	directed bool
}

func (f *File) readGML(text []byte) (*builder, error) {
	doc := gml{file: f, text: unixLines(text), line: 1}
	if _, err := doc.list("", 0); err != nil {
		return nil, f.errorf(doc.line, "%w", err)
	}
	for i := range doc.edges {
		doc.edges[i].directed = doc.directed
	}
	if doc.labelsAreIntegers() {
		doc.nameAttribute = "label"
	}
	return f.assemble(doc.elements)
}

// labelsAreIntegers tells a graph whose nodes were numbered. NetworkX writes their numbers as labels, under ids of its own.
func (g *gml) labelsAreIntegers() bool {
	seen := map[string]bool{}
	for _, n := range g.nodes {
		label := n.attributes["label"]
		if !isInteger(label) || seen[label] {
			return false
		}
		seen[label] = true
	}
	return true
}

// list reads up to the end of the named list, and returns its plain values.
func (g *gml) list(name string, depth int) (map[string]string, error) {
	if depth > MaxNesting {
		return nil, fmt.Errorf("lists nest deeper than the limit of %d", MaxNesting)
	}
	values := map[string]string{}
	for {
		key := strings.ToLower(g.token())
		switch {
		case key == "" && depth == 0, key == "]" && depth > 0:
			return values, nil
		case key == "":
			return nil, fmt.Errorf("the file ends within %s; was it cut short?", format.Quote(name))
		case key[0] != '_' && (key[0] < 'a' || key[0] > 'z'):
			return nil, fmt.Errorf("want a GML key, not %s", format.Quote(key))
		}
		switch value := g.token(); value {
		case "", "]":
			return nil, fmt.Errorf("%s has no value", format.Quote(key))
		case `"`:
			return nil, errors.New(`a string opens with " and never closes`)
		case "[":
			if err := g.child(name, key, depth+1); err != nil {
				return nil, err
			}
		default:
			values[key] = html.UnescapeString(strings.Trim(value, `"`))
		}
	}
}

func (g *gml) child(parent, name string, depth int) error {
	line := g.line
	values, err := g.list(name, depth)
	switch inGraph := depth == 2 && parent == "graph"; {
	case err != nil:
		return err
	case depth == 1 && name == "graph":
		g.graphs++
		if g.graphs > 1 {
			return errors.New("a second graph ends here; keep one in each file")
		}
		g.directed = values["directed"] == "1"
	case inGraph && name == "node":
		g.nodes = append(g.nodes, node{id: values["id"], attributes: values, line: line})
	case inGraph && name == "edge":
		g.edges = append(g.edges, edge{source: values["source"], target: values["target"], weight: g.file.weightAmong(values), line: line})
	}
	return nil
}

// token returns "" at the end, and a lone quote for a string that has none.
func (g *gml) token() string {
	for {
		g.take(len(g.text) - len(bytes.TrimLeft(g.text, " \t\n")))
		switch {
		case len(g.text) == 0:
			return ""
		case g.text[0] == '#':
			g.take(g.until("\n"))
		case g.text[0] == '"':
			return string(g.take(bytes.IndexByte(g.text[1:], '"') + 2))
		default:
			return string(g.take(max(1, g.until(" \t\n[]"))))
		}
	}
}

func (g *gml) until(ends string) int {
	if n := bytes.IndexAny(g.text, ends); n >= 0 {
		return n
	}
	return len(g.text)
}

func (g *gml) take(n int) []byte {
	taken := g.text[:n]
	g.text = g.text[n:]
	g.line += bytes.Count(taken, []byte("\n"))
	return taken
}
