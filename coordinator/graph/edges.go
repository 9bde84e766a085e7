package graph

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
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
	named            bool   // by a header
	guessed          string // its first two headings, if they are not the usual ones
}

// readEdges reads one link from each row. A row with one name is an agent.
func (f *File) readEdges(text []byte) (*draft, error) {
	t, err := format.NewTable(bytes.NewReader(text), string(f.File), format.Options{Header: format.NoHeader, Ragged: true})
	if err != nil {
		return nil, err
	}
	d := &draft{}
	columns, width, firstLine := edgeColumns{to: 1, weight: -1}, 0, 0
	for t.Next() {
		if firstLine == 0 {
			firstLine = t.Line()
			if header, found := findEdgeColumns(t); found {
				columns = header
				continue
			}
		}
		if width = cmp.Or(width, plainCells(t)); f.Format == "" && !columns.named {
			err = checkBareEdge(t, width)
		}
		if err := cmp.Or(err, d.readEdge(t, columns)); err != nil {
			return nil, err
		}
	}
	if t.Err() == nil && f.Format == "" && !columns.named && width == 2 && d.startsWithCounts() {
		return nil, f.errorf(firstLine, "this may be a link, or the counts of the agents and links below it; start counts with #, or head links with from and to")
	}
	d.noteOddities(t, text, columns)
	return d, t.Err()
}

// startsWithCounts reports whether the first link spells the numbers of agents and links after it.
func (d *draft) startsWithCounts() bool {
	const fewestLinks = 5 // with fewer, it is too often chance
	if len(d.links) <= fewestLinks || d.names[d.links[0].To] != strconv.Itoa(len(d.links)-1) {
		return false
	}
	linked := map[int]bool{}
	for _, link := range d.links[1:] {
		linked[link.From], linked[link.To] = true, true
	}
	return d.names[d.links[0].From] == strconv.Itoa(len(linked))
}

// checkBareEdge keeps a faulty matrix, or an adjacency list, from passing for an edge list.
func checkBareEdge(t *format.Table, width int) error {
	const advice = "fits neither an edge list nor a square matrix of numbers; say which it is with format: edges, adjlist or matrix"
	if cells := plainCells(t); cells > maxBareColumns || cells != width && max(cells, width) > 3 {
		return t.Errorf(-1, "a row of %s %s", format.Count(cells, "cell"), advice)
	}
	for column := range 2 {
		if bytes.ContainsAny(t.Bytes(column), ".,") && t.Numeric(column) {
			if value, err := t.Float(column); err == nil && value != math.Trunc(value) {
				return t.Errorf(column, "%s %s", format.Quote(t.Text(column)), advice)
			}
		}
	}
	return nil
}

func (d *draft) readEdge(t *format.Table, columns edgeColumns) (err error) {
	from, to, weight := t.Label(columns.from), t.Label(columns.to), 1.0
	if columns.weight >= 0 {
		if weight, err = t.FloatOrNaN(columns.weight); err != nil {
			return err
		}
	}
	switch {
	case t.Len() == 1 && columns.from == 0:
		_, err = d.agent(from)
	case weight == 0:
		_, fromErr := d.agent(from)
		_, toErr := d.agent(to)
		err = cmp.Or(fromErr, toErr)
	default:
		err = d.link(from, to)
	}
	if err != nil {
		return t.Errorf(-1, "%w", err)
	}
	return nil
}

func (d *draft) noteOddities(t *format.Table, text []byte, columns edgeColumns) {
	// A title that is just the number of agents needs no remark.
	if rest, counted := bytes.CutPrefix(text, []byte(strconv.Itoa(len(d.names)))); !counted || len(rest) > 0 && rest[0] > ' ' {
		d.notes = t.Notes
	}
	file, words := format.Printable(t.Name), slices.DeleteFunc(slices.Clone(d.names), isInteger)
	if columns.guessed != "" {
		d.notes = append(d.notes, fmt.Sprintf("%s: took %s for headings, not agents", file, columns.guessed))
	}
	if len(words) > 0 && 2*len(words) < len(d.names) {
		d.notes = append(d.notes, fmt.Sprintf("%s: the agents' names are numbers, except for %s", file, format.List(words)))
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
	columns.guessed = format.List([]string{t.Text(0), t.Text(1)})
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
