package graph

import (
	"bytes"
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/psimesh/psimesh/internal/format"
)

// maxBareColumns is the most that an edge list without a header has: two ends, a weight, a time and a sign.
const maxBareColumns = 5

// openRows opens a table whose rows may differ in length, and leaves any header among them.
func (f *File) openRows(data []byte, layout format.Layout) (*format.Table, error) {
	return format.NewTable(bytes.NewReader(data), string(f.File), format.Options{Layout: layout, Header: format.NoHeader, Ragged: true})
}

// readEdges reads one link from each row. A row with one name is an agent.
func (f *File) readEdges(data []byte) (*builder, error) {
	t, err := f.openRows(data, f.Layout)
	if err != nil {
		return nil, err
	}
	columns, err := f.findEdgeColumns(t)
	if err != nil {
		return nil, err
	}
	if t, err = f.openRows(data, f.Layout); err != nil {
		return nil, err
	}
	d := &builder{}
	for range columns.headerRows {
		t.Next()
	}
	bare := f.Format == "" && f.Ends == nil && columns.header == nil
	width, firstLine := 0, 0
	for t.Next() {
		width = cmp.Or(width, plainCells(t))
		firstLine = cmp.Or(firstLine, t.Line())
		if bare {
			err = checkBareEdge(t, width)
		}
		if err := cmp.Or(err, f.readEdge(d, t, columns)); err != nil {
			return nil, err
		}
	}
	if t.Err() != nil {
		return nil, t.Err()
	}
	if bare && width == 2 && d.startsWithCounts() {
		return nil, f.errorf(firstLine, "this may be a link, or the counts of the agents and links below it; start counts with #, or head links with from and to")
	}
	if d.weighed && columns.weight >= 0 && !columns.weightNamed {
		if err := f.checkGuessedWeights(d, columns); err != nil {
			return nil, err
		}
	}
	// A title that is just the number of agents needs no remark.
	counted := strconv.Itoa(len(d.names))
	d.notes = slices.DeleteFunc(t.Notes, func(note string) bool { return strings.HasSuffix(note, "title: "+format.Quote(counted)) })
	for _, note := range columns.notes {
		d.notef(t.Name, "%s", note)
	}
	if words := slices.DeleteFunc(slices.Clone(d.names), isInteger); len(words) > 0 && 2*len(words) < len(d.names) {
		if i := slices.IndexFunc(words, format.IsMissing); i >= 0 {
			return nil, f.errorf(0, "the agents' names are numbers, so %s stands for a missing one; delete its rows, or rename it if it is an agent", format.Quote(words[i]))
		}
		d.notef(t.Name, "the agents' names are numbers, except for %s", format.List(words))
	}
	return d, nil
}

// checkGuessedWeights refuses zeros among larger whole numbers, which may as well be times or delays.
func (f *File) checkGuessedWeights(d *builder, columns edgeColumns) error {
	whole := !slices.ContainsFunc(d.weights, func(w float64) bool { return w != math.Trunc(w) })
	flags := !slices.ContainsFunc(d.weights, func(w float64) bool { return math.Abs(w) != 1 })
	if len(d.zeros) == 0 || len(d.weights) > 0 && (flags || !whole) {
		return nil
	}
	return f.errorf(0, "%s is 0 in %s. If it holds weights, those are no links, and if times or delays, they are; head the columns from,to,weight or from,to,time",
		columns.name(columns.weight), format.Count(len(d.zeros), "row"))
}

// startsWithCounts reports whether the first link spells the numbers of agents and links after it.
func (d *builder) startsWithCounts() bool {
	const fewestLinks = 5 // with fewer, it is too often chance
	if len(d.links) <= fewestLinks || d.names[d.links[0].To] != strconv.Itoa(len(d.links)-1) {
		return false
	}
	linked := map[int]bool{}
	for _, link := range d.links[1:] {
		linked[link.From] = true
		linked[link.To] = true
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
		if strings.ContainsAny(t.Text(column), ".,") && t.Numeric(column) {
			if value, err := t.Float(column); err == nil && value != math.Trunc(value) {
				return t.Errorf(column, "%s %s", format.Quote(t.Text(column)), advice)
			}
		}
	}
	return nil
}

func (f *File) readEdge(d *builder, t *format.Table, columns edgeColumns) error {
	weight, err := f.edgeWeight(t, columns)
	switch {
	case err != nil:
		return err
	case strings.HasPrefix(t.Text(columns.to), "{") && (t.Text(columns.to) == "{}" || strings.Contains(t.Text(columns.to), ":")):
		return f.refuseMultiline()
	case t.Len() == columns.from+1 && columns.from < columns.to:
		_, err = d.agent(t.Label(columns.from))
	default:
		err = d.link(t.Label(columns.from), t.Label(columns.to), weight)
	}
	if err != nil {
		return t.Errorf(-1, "%w", err)
	}
	return nil
}

// pythonEntry is a key and its number in a dict, as NetworkX writes a link's attributes.
var pythonEntry = regexp.MustCompile(`['"]([^'"]*)['"]:\s*(?:np\.\w+\()?([-+.\deE]+)`)

// edgeWeight returns NaN if the row gives none.
func (f *File) edgeWeight(t *format.Table, columns edgeColumns) (float64, error) {
	if columns.flag >= 0 && strings.EqualFold(t.Text(columns.flag), "no") {
		return 0, nil
	}
	if columns.flag >= 0 && !strings.EqualFold(t.Text(columns.flag), "yes") {
		if flag, err := t.FloatOrNaN(columns.flag); err != nil || flag == 0 {
			return 0, err
		}
	}
	plain := plainCells(t)
	if columns.weight >= 0 && columns.weight < plain {
		return t.FloatOrNaN(columns.weight)
	}
	if plain < t.Len() {
		for _, entry := range pythonEntry.FindAllStringSubmatch(t.Text(plain), -1) {
			if f.isWeight(entry[1]) {
				return t.Parse(entry[2])
			}
		}
	}
	return math.NaN(), nil
}

// plainCells counts a row's cells up to any {attributes}.
func plainCells(t *format.Table) int {
	for i := 2; i < t.Len(); i++ {
		if strings.HasPrefix(t.Text(i), "{") {
			return i
		}
	}
	return t.Len()
}
