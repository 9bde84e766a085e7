package graph

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/psimesh/psimesh/internal/format"
)

// graphML follows a document's tokens. Nested graphs are flattened.
type graphML struct {
	elements
	file *File
	keys map[string]string // the attributes' names, by id
	// defaultWeight is that of an edge that gives none.
	defaultWeight string
	open          []openElement
	graphs        int
	groups        []string // the nodes that hold a graph
}

type openElement struct {
	directed   bool   // what edges within it are by default
	node, edge int    // that it lies in, or −1
	key        string // the attribute that it declares
	attribute  string // that its text is the value of
}

func (f *File) readGraphML(text []byte) (*builder, error) {
	decoder := xml.NewDecoder(bytes.NewReader(unixLines(text)))
	decoder.Entity = xml.HTMLEntity
	decoder.CharsetReader = func(charset string, r io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(charset), "utf-16") { // already decoded, by its byte-order mark
			return r, nil
		}
		encoding, err := htmlindex.Get(charset)
		if err != nil {
			return nil, err
		}
		return encoding.NewDecoder().Reader(r), nil
	}
	doc := graphML{file: f, keys: map[string]string{}, open: []openElement{{node: -1, edge: -1}}}
	for {
		token, err := decoder.Token()
		line, _ := decoder.InputPos()
		if errors.Is(err, io.EOF) {
			doc.dropGroups()
			return f.assemble(doc.elements)
		}
		if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
			err = fmt.Errorf("the XML is broken: %q", syntax.Msg)
		}
		if err == nil {
			err = doc.follow(token, line)
		}
		if err != nil {
			return nil, f.errorf(line, "%w", err)
		}
	}
}

// dropGroups takes out the nodes that only hold others.
func (g *graphML) dropGroups() {
	idle := map[string]bool{}
	for _, id := range g.groups {
		idle[id] = true
	}
	for _, e := range g.edges {
		delete(idle, e.source)
		delete(idle, e.target)
	}
	g.nodes = slices.DeleteFunc(g.nodes, func(n node) bool { return idle[n.id] })
	if len(idle) > 0 {
		g.note = fmt.Sprintf("left out %s; the nodes within are agents", format.Count(len(idle), "group node"))
	}
}

func (g *graphML) follow(token xml.Token, line int) error {
	switch token := token.(type) {
	case xml.StartElement:
		return g.start(token, line)
	case xml.EndElement:
		g.open = g.open[:len(g.open)-1]
	case xml.CharData:
		switch within, text := g.open[len(g.open)-1], string(bytes.TrimSpace(token)); {
		case within.attribute == "" || text == "":
		case within.node >= 0:
			g.nodes[within.node].attributes[within.attribute] = text
		case !g.file.isWeight(within.attribute):
		case within.edge >= 0:
			g.edges[within.edge].weight = text
		case within.key != "":
			g.defaultWeight = text
		}
	}
	return nil
}

func (g *graphML) start(element xml.StartElement, line int) error {
	get := func(name string) string {
		for _, attribute := range element.Attr {
			if attribute.Name.Local == name {
				return attribute.Value
			}
		}
		return ""
	}
	opened := g.open[len(g.open)-1]
	switch tag := element.Name.Local; {
	case len(g.open) > MaxNesting:
		return fmt.Errorf("elements nest deeper than the limit of %d", MaxNesting)
	case len(g.open) == 1 && tag != "graphml":
		return fmt.Errorf("the document is %q, not GraphML; export the graph as GraphML", tag)
	case tag == "hyperedge":
		return errors.New("a hyperedge is not a link; give each pair as an edge")
	case tag == "key":
		g.keys[get("id")] = strings.ToLower(get("attr.name"))
		if get("for") != "node" {
			opened.key = g.keys[get("id")]
		}
	case tag == "default":
		opened.attribute = opened.key
	case tag == "graph":
		if len(g.open) == 2 {
			g.graphs++
		}
		if g.graphs > 1 {
			return errors.New("a second graph starts here; keep one in each file")
		}
		if opened.node >= 0 {
			g.groups = append(g.groups, g.nodes[opened.node].id)
		}
		opened = openElement{node: -1, edge: -1, directed: get("edgedefault") == "directed"}
	case tag == "node":
		opened.node = len(g.nodes)
		g.nodes = append(g.nodes, node{id: get("id"), attributes: map[string]string{}, line: line})
	case tag == "edge":
		directed, err := strconv.ParseBool(get("directed"))
		if err != nil {
			directed = opened.directed
		}
		opened.edge = len(g.edges)
		g.edges = append(g.edges, edge{source: get("source"), target: get("target"), directed: directed, weight: g.defaultWeight, line: line})
	case tag == "data":
		opened.attribute = g.keys[get("key")]
	case tag == "NodeLabel": // as yEd writes it
		opened.attribute = "label"
	}
	g.open = append(g.open, opened)
	return nil
}
