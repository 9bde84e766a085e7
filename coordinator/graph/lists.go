package graph

import (
	"bytes"
	"math"
	"strings"

	"github.com/psimesh/psimesh/internal/format"
)

// readAdjacencyList reads an agent and those that hear it from each row.
func (f *File) readAdjacencyList(text []byte) (*draft, error) {
	return f.readLists(format.NewWords(bytes.NewReader(text), string(f.File)), 1)
}

// readInteractions reads Cytoscape's SIF: an agent, the kind of its links, and those that they go to.
// In a file with tabs, names may have blanks.
func (f *File) readInteractions(text []byte) (*draft, error) {
	layout := format.Layout{Separator: "blanks", TitleLines: new(0)}
	if bytes.ContainsRune(text, '\t') {
		layout.Separator = "tab"
	}
	t, err := format.NewTable(bytes.NewReader(text), string(f.File), format.Options{Layout: layout, Header: format.NoHeader, Ragged: true})
	if err != nil {
		return nil, err
	}
	return f.readLists(t, 2)
}

func (f *File) refuseMultiline() error {
	return f.refuse("a multiline adjacency list", "networkx.read_multiline_adjlist(FILE)")
}

// readLists links each row's first agent to those from the given column on.
func (f *File) readLists(t *format.Table, first int) (*draft, error) {
	d := &draft{}
	for t.Next() {
		if 1 < t.Len() && t.Len() <= first {
			return nil, t.Errorf(-1, "want an agent, the kind of link, and the agents that it goes to; for two columns set format: edges")
		}
		_, err := d.agent(t.Label(0))
		for i := first; i < t.Len() && err == nil; i++ {
			if strings.HasPrefix(t.Text(i), "{") {
				return nil, f.refuseMultiline()
			}
			err = d.link(t.Label(0), t.Label(i), math.NaN())
		}
		if err != nil {
			return nil, t.Errorf(-1, "%w", err)
		}
	}
	d.notes = t.Notes
	return d, t.Err()
}
