package graph

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/psimesh/psimesh/internal/format"
)

// pajek follows the sections of a .net file.
type pajek struct {
	elements
	*format.Table
	file    *File
	section string
	rows    int // in the section
}

func (f *File) readPajek(text []byte) (*builder, error) {
	p := pajek{Table: format.NewWords(bytes.NewReader(text), string(f.File)), file: f}
	for p.Next() {
		var err error
		if strings.HasPrefix(p.Text(0), "*") {
			err = p.startSection()
		} else {
			err = p.readRow()
		}
		if err != nil {
			return nil, err
		}
	}
	if p.Err() != nil {
		return nil, p.Err()
	}
	return f.assemble(p.elements)
}

func (p *pajek) startSection() error {
	p.section = strings.ToLower(p.Text(0))
	p.rows = 0
	if !slices.Contains([]string{"*network", "*vertices", "*edges", "*arcs", "*edgeslist", "*arcslist", "*matrix"}, p.section) {
		return p.Errorf(0, "cannot read the section %s; keep only the network in the file", format.Quote(p.Text(0)))
	}
	if p.section != "*vertices" {
		return nil
	}
	count, err := strconv.Atoi(p.Text(1))
	if err != nil || count < 1 || count > MaxAgents || p.nodes != nil {
		return p.Errorf(-1, "want one network, of from 1 up to the limit of %d vertices", MaxAgents)
	}
	for _, id := range Numbered(count + 1)[1:] {
		p.nodes = append(p.nodes, node{id: id})
	}
	return nil
}

func (p *pajek) readRow() error {
	p.rows++
	switch p.section {
	case "*vertices":
		id, err := strconv.Atoi(p.Text(0))
		if err != nil || id < 1 || id > len(p.nodes) {
			return p.Errorf(0, "want the number of a vertex, from 1 to %d", len(p.nodes))
		}
		p.nodes[id-1].attributes = map[string]string{"label": p.Text(1), "x": p.Text(2), "y": p.Text(3)}
		p.nameAttribute = "label"
	case "*edges", "*arcs":
		p.add(p.Text(0), p.Text(1), p.Text(2))
	case "*edgeslist", "*arcslist":
		for column := 1; column < p.Len(); column++ {
			p.add(p.Text(0), p.Text(column), "")
		}
	case "*matrix":
		for column := range p.Len() {
			if weight, err := p.Float(column); err != nil {
				return err
			} else if weight != 0 {
				p.add(strconv.Itoa(p.rows), strconv.Itoa(column+1), p.Text(column))
			}
		}
	default:
		return p.Errorf(-1, "want *Vertices before any row")
	}
	return nil
}

func (p *pajek) add(source, target, weight string) {
	if p.file.Weight == noWeight {
		weight = ""
	}
	p.edges = append(p.edges, edge{source: source, target: target, directed: strings.HasPrefix(p.section, "*arcs"), weight: weight, line: p.Line()})
}
