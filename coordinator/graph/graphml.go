package graph

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
)

// graphML follows a document's tokens. Nested graphs are flattened.
type graphML struct {
	elements
	keys   map[string]string // the attributes' names, by id
	open   []openElement
	graphs int
}

type openElement struct {
	directed  bool   // what edges within it are by default
	node      int    // the node that it lies in, or −1
	attribute string // that its text is the value of
}

func (f *File) readGraphML(text []byte) (*draft, error) {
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
	doc := graphML{keys: map[string]string{}, open: []openElement{{node: -1}}}
	for {
		token, err := decoder.Token()
		line, _ := decoder.InputPos()
		if errors.Is(err, io.EOF) {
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

func (g *graphML) follow(token xml.Token, line int) error {
	switch token := token.(type) {
	case xml.StartElement:
		return g.start(token, line)
	case xml.EndElement:
		g.open = g.open[:len(g.open)-1]
	case xml.CharData:
		if within, text := g.open[len(g.open)-1], bytes.TrimSpace(token); within.attribute != "" && within.node >= 0 && len(text) > 0 {
			g.nodes[within.node].attributes[within.attribute] = string(text)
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
	case tag == "graph":
		if len(g.open) == 2 {
			g.graphs++
		}
		if g.graphs > 1 {
			return errors.New("a second graph starts here; keep one in each file")
		}
		opened = openElement{node: -1, directed: get("edgedefault") == "directed"}
	case tag == "node":
		opened.node = len(g.nodes)
		g.nodes = append(g.nodes, node{id: get("id"), attributes: map[string]string{}, line: line})
	case tag == "edge":
		directed := get("directed") == "true" || opened.directed && get("directed") != "false"
		g.edges = append(g.edges, edge{source: get("source"), target: get("target"), directed: directed, line: line})
	case tag == "data":
		opened.attribute = g.keys[get("key")]
	case tag == "NodeLabel": // as yEd writes it
		opened.attribute = "label"
	}
	g.open = append(g.open, opened)
	return nil
}
