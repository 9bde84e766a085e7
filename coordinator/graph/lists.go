package graph

import (
	"bytes"
	"cmp"
	"math"
	"strings"

	"github.com/psimesh/psimesh/internal/format"
)

// readAdjacencyList reads an agent and those that hear it from each row.
func (f *File) readAdjacencyList(text []byte) (*builder, error) {
	return f.readLists(text, "blanks", 1)
}

// readInteractions reads Cytoscape's SIF: an agent, the kind of its links, and those that they go to.
// In a file with tabs, names may have blanks.
func (f *File) readInteractions(text []byte) (*builder, error) {
	if bytes.ContainsRune(text, '\t') {
		return f.readLists(text, "tab", 2)
	}
	return f.readLists(text, "blanks", 2)
}

func (f *File) refuseMultiline() error {
	return f.refuse("a multiline adjacency list", "networkx.read_multiline_adjlist(FILE)")
}

// readLists links each row's first agent to those from the given column on.
func (f *File) readLists(text []byte, usualSeparator string, first int) (*builder, error) {
	layout := f.Layout
	layout.Separator = cmp.Or(layout.Separator, usualSeparator)
	layout.TitleLines = cmp.Or(layout.TitleLines, new(0))
	t, err := f.openRows(text, layout)
	if err != nil {
		return nil, err
	}
	d := &builder{}
	hasRow := map[string]bool{}
	var openings [][2]string
	for t.Next() {
		if 1 < t.Len() && t.Len() <= first {
			return nil, t.Errorf(-1, "want an agent, the kind of link, and the agents that it goes to; for two columns set format: edges")
		}
		hasRow[t.Label(0)] = true
		if first == 1 && t.Len() > 1 && f.Layout.Separator == "" && !isInteger(t.Label(0)) {
			openings = append(openings, [2]string{t.Label(0), t.Label(1)})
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
	// NetworkX gives every agent a row, and does not quote the blanks in a name.
	for _, words := range openings {
		if !hasRow[words[1]] && t.Err() == nil {
			return nil, f.errorf(0, "%s may be one name, or two agents of which the second has no row of its own. If names hold blanks, quote them, "+
				"or part them with tabs or commas and set layout: {separator: tab} or comma; if they hold none, set layout: {separator: blanks}", format.Quote(words[0]+" "+words[1]))
		}
	}
	d.notes = t.Notes
	return d, t.Err()
}
