package graph

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/psimesh/psimesh/internal/format"
)

// maxBareColumns is the most that an edge list without a header has: two ends, a weight, a time and a sign.
const maxBareColumns = 5

// endNames are the usual headings of an edge list's two columns.
var endNames = [][2]string{
	{"from", "to"}, {"source", "target"}, {"source", "destination"}, {"source", "dest"}, {"src", "dst"}, {"src", "dest"},
	{"src", "tgt"}, {"node1", "node2"}, {"nodea", "nodeb"}, {"fromnode", "tonode"}, {"fromnodeid", "tonodeid"},
	{"fromid", "toid"}, {"sourceid", "targetid"}, {"id1", "id2"}, {"agent1", "agent2"}, {"cause", "effect"},
	{"sender", "receiver"}, {"origin", "destination"},
}

// edgeColumns says where an edge list keeps what.
type edgeColumns struct {
	from, to, weight int
	named            bool // by a header
}

// readEdges reads one link from each row. A row with one name is an agent.
func (f *File) readEdges(text []byte) (*draft, error) {
	t, err := format.NewTable(bytes.NewReader(text), string(f.File), format.Options{Header: format.NoHeader, Ragged: true})
	if err != nil {
		return nil, err
	}
	d := &draft{}
	columns, width := edgeColumns{to: 1, weight: -1}, 0
	for first := true; t.Next(); first = false {
		if first {
			if header, found := findEdgeColumns(t); found {
				columns = header
				continue
			}
		}
		cells := plainCells(t)
		width = cmp.Or(width, cells)
		if f.Format == "" && !columns.named && (cells > maxBareColumns || cells != width && max(cells, width) > 3) {
			return nil, t.Errorf(-1, "a row of %d cells fits neither an edge list nor a square matrix; say which it is with format: edges, adjlist or matrix", cells)
		}
		if err := d.readEdge(t, columns); err != nil {
			return nil, t.Errorf(-1, "%w", err)
		}
	}
	d.takeTitles(t, text)
	return d, t.Err()
}

func (d *draft) readEdge(t *format.Table, columns edgeColumns) error {
	from, to := t.Label(columns.from), t.Label(columns.to)
	if t.Len() == 1 && columns.from == 0 {
		_, err := d.agent(from)
		return err
	}
	if columns.weight >= 0 {
		if weight, err := t.Float(columns.weight); err == nil && weight == 0 {
			_, fromErr := d.agent(from)
			_, toErr := d.agent(to)
			return cmp.Or(fromErr, toErr)
		}
	}
	return d.link(from, to)
}

// takeTitles passes on the table's notes, unless its title is just the number of agents.
func (d *draft) takeTitles(t *format.Table, text []byte) {
	rest, counted := bytes.CutPrefix(text, []byte(strconv.Itoa(len(d.names))))
	if !counted || len(rest) > 0 && rest[0] > ' ' {
		d.notes = t.Notes
	}
	if len(d.links) == 0 && len(d.names) > 1 {
		d.notes = append(d.notes, fmt.Sprintf("%s has one name on each row, and so no links", format.Printable(t.Name)))
	}
}

// plainCells counts a row's cells up to any {attributes}, as NetworkX writes them.
func plainCells(t *format.Table) int {
	for i := 2; i < t.Len(); i++ {
		if bytes.HasPrefix(t.Bytes(i), []byte("{")) {
			return i
		}
	}
	return t.Len()
}

// findEnds returns the two columns that have the usual headings, or nil.
func findEnds(header []string) []int {
	headings, plain := make([]string, len(header)), strings.NewReplacer("_", "", " ", "", "-", "")
	for i, heading := range header {
		headings[i] = plain.Replace(strings.ToLower(heading))
	}
	for _, names := range endNames {
		if ends := []int{slices.Index(headings, names[0]), slices.Index(headings, names[1])}; !slices.Contains(ends, -1) {
			return ends
		}
	}
	return nil
}

// findEdgeColumns takes the row for a header if it has the usual headings, or words above numbered agents.
func findEdgeColumns(t *format.Table) (columns edgeColumns, found bool) {
	header := make([]string, t.Len())
	for i := range header {
		header[i] = strings.ToLower(t.Text(i))
	}
	columns = edgeColumns{to: 1, weight: slices.Index(header, "weight"), named: true}
	if ends := findEnds(header); ends != nil {
		columns.from, columns.to = ends[0], ends[1]
		return columns, true
	}
	wordAboveNumbers := func(i int) bool {
		_, err := t.FloatOrNaN(i)
		return err != nil && t.Numeric(i)
	}
	return columns, wordAboveNumbers(0) && wordAboveNumbers(1) || columns.weight >= 2
}

// readAdjacencyList reads an agent and those that hear it from each row.
func (f *File) readAdjacencyList(text []byte) (*draft, error) {
	t := format.NewWords(bytes.NewReader(text), string(f.File))
	d := &draft{}
	for t.Next() {
		_, err := d.agent(t.Label(0))
		for i := 1; i < t.Len() && err == nil; i++ {
			err = d.link(t.Label(0), t.Label(i))
		}
		if err != nil {
			return nil, t.Errorf(-1, "%w", err)
		}
	}
	return d, t.Err()
}
