package graph

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/psimesh/psimesh/internal/format"
)

// isAdjacencyMatrix tells a matrix from an edge list, which a small one may resemble.
func (f *File) isAdjacencyMatrix(text []byte) bool {
	t, err := format.NewTable(bytes.NewReader(text), "", format.Options{Layout: f.Layout, Header: format.WordHeader})
	if err != nil {
		return false
	}
	if _, rows := t.Shape(); rows > 0 && t.Header == nil && t.Columns > 2 && (rows <= t.Columns || t.Columns > maxBareColumns) {
		return true // an array has no labels to doubt, and a wide one may hold a link in each column
	}
	cutName := func(cell string) bool { return strings.IndexAny(cell, "([") == 0 && !strings.ContainsAny(cell, ")]") }
	if t.Columns < 2 || slices.ContainsFunc(t.Sample(0), cutName) {
		return false
	}
	if labelsBothSides(t) {
		return true
	}
	rows := 0
	for rows <= t.Columns+1 && t.Next() {
		rows++
	}
	if t.Err() != nil || rows < t.Columns-1 || rows > t.Columns+1 {
		return false
	}
	if t.Header != nil && usualEnds(t.Header) != nil && t.Header[0] != "" {
		return false
	}
	if t.Columns > maxBareColumns {
		return true
	}
	m, err := f.Layout.ReadMatrix(bytes.NewReader(text), "")
	if err != nil || !makeSquare(m) {
		return false
	}
	labelled := m.ColumnNames != nil && slices.Equal(m.RowNames, m.ColumnNames)
	loops := slices.ContainsFunc(m.Entries, func(e format.Entry) bool { return e.Row == e.Column })
	large := slices.ContainsFunc(m.Entries, func(e format.Entry) bool { return e.Value > 1 })
	if _, rows := t.Shape(); rows == 2 {
		return !large
	}
	return labelled || m.Rows > 2 && (!large || !loops && isSymmetric(m))
}

// labelsBothSides reports whether the headings are also the rows' labels, so that any fault is one of a matrix.
func labelsBothSides(t *format.Table) bool {
	const fewestAgents = 3
	if t.Header == nil {
		return false
	}
	for _, column := range []int{0, t.Columns - 1} {
		labels := t.Sample(column)
		shared := 0
		for _, label := range labels {
			if !isInteger(label) && slices.ContainsFunc(t.Header, func(heading string) bool { return strings.EqualFold(heading, label) }) {
				shared++
			}
		}
		if shared >= max(fewestAgents, len(labels)-1) && t.Numeric(1) {
			return true
		}
	}
	return false
}

// makeSquare reports whether m is square, once a first row that only numbers the columns is taken off.
func makeSquare(m *format.Matrix) bool {
	if m.Rows != m.Columns+1 || m.ColumnNames != nil || m.RowNames != nil {
		return m.Rows == m.Columns
	}
	names := slices.Repeat([]string{"0"}, m.Columns)
	var entries []format.Entry
	for _, e := range m.Entries {
		e.Row--
		if e.Row < 0 {
			names[e.Column] = strconv.FormatFloat(e.Value, 'f', -1, 64)
		} else {
			entries = append(entries, e)
		}
	}
	if !format.CountsUp(names) {
		return false
	}
	m.Rows = m.Columns
	m.ColumnNames = names
	m.Entries = entries
	return true
}

// isSymmetric looks only at which entries are zero.
func isSymmetric(m *format.Matrix) bool {
	links := make([]Link, len(m.Entries))
	for i, e := range m.Entries {
		links[i] = Link{From: e.Row, To: e.Column}
	}
	g := New(make([]string, m.Rows), links, true)
	return !slices.ContainsFunc(links, func(l Link) bool { return l.From != l.To && !g.Hears(l.From, l.To) })
}

// readMatrix takes each entry that is not zero for a link from its row to its column.
func (f *File) readMatrix(text []byte) (*builder, error) {
	m, err := f.Layout.ReadMatrix(bytes.NewReader(text), string(f.File))
	switch {
	case err != nil:
		return nil, err
	case m.Columns > MaxAgents:
		return nil, f.errorf(0, "%d agents are more than the limit of %d", m.Columns, MaxAgents)
	case m.Columns == m.Rows+1 && m.RowNames == nil && m.Origin == 0:
		return nil, f.errorf(0, "an adjacency matrix must be square, but this has %d rows and one column more; if the first labels the rows, delete it, or add a header with an empty first cell", m.Rows)
	case !makeSquare(m):
		return nil, f.errorf(0, "an adjacency matrix must be square, but this has %d rows and %d columns; if each column is a link, set layout: {transpose: true}", m.Rows, m.Columns)
	}
	rows, columns := labels(m)
	d := &builder{notes: m.Notes}
	for _, name := range rows {
		if err := d.declare(name, nil); err != nil {
			return nil, f.errorf(0, "%w", err)
		}
	}
	if !slices.Equal(slices.Sorted(slices.Values(rows)), slices.Sorted(slices.Values(columns))) {
		return nil, f.errorf(0, "the rows are labelled %s, but the columns %s", format.List(rows), format.List(columns))
	}
	for _, e := range m.Entries {
		if f.Weight == noWeight {
			e.Value = 1
		}
		if err := d.join(e.Row, d.places[columns[e.Column]], e.Value); err != nil {
			return nil, f.errorf(0, "%w", err)
		}
	}
	if f.Directed == nil && slices.Equal(rows, columns) && !isSymmetric(m) {
		d.notef(string(f.File), "the matrix is not symmetric; its links go both ways unless you set directed: true")
	}
	return d, nil
}

// labels names the rows and columns. Without labels they are numbered as the format numbers them.
func labels(m *format.Matrix) (rows, columns []string) {
	rows, columns = m.RowNames, m.ColumnNames
	if rows == nil && columns == nil {
		rows = Numbered(m.Rows + m.Origin)[m.Origin:]
	}
	if rows == nil {
		return columns, columns
	}
	if columns == nil {
		return rows, rows
	}
	return rows, columns
}
