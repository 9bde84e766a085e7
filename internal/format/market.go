package format

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var marketBanner = regexp.MustCompile("(?i)^\\s*(?:```.*\\s+)?%%?MatrixMarket([^\r\n]*)")

// market reads the body of a Matrix Market file.
type market struct {
	*Table
	matrix         Matrix
	array, pattern bool
	// mirror is what an entry is multiplied by across the diagonal, or 0 in a general matrix.
	mirror float64
}

func readMarket(r io.Reader, name, banner string) (*Matrix, error) {
	words := strings.Fields(banner)
	mirrors := map[string]float64{"general": 0, "symmetric": 1, "skew-symmetric": -1}
	if len(words) != 4 {
		words = make([]string, 4)
	}
	mirror, known := mirrors[words[3]]
	m := market{matrix: Matrix{Origin: 1}, array: words[1] == "array", pattern: words[2] == "pattern", mirror: mirror}
	if !known || words[0] != "matrix" || !m.array && words[1] != "coordinate" || m.array && m.pattern ||
		!slices.Contains([]string{"real", "double", "integer", "unsigned-integer", "pattern"}, words[2]) {
		return nil, Errorf(name, 1, "cannot read Matrix Market's %s; want matrix, then coordinate or array, "+
			"then real, integer or pattern, then general, symmetric or skew-symmetric", Quote(strings.TrimSpace(banner)))
	}
	m.Table = NewWords(r, name)
	promised, err := m.readSize()
	if err == nil {
		err = m.readEntries(promised)
	}
	if err == nil {
		err = m.mergeRepeats()
	}
	if err != nil {
		return nil, err
	}
	return &m.matrix, nil
}

// readSize returns the number of entries that the file promises.
func (m *market) readSize() (entries int, err error) {
	if !m.Next() {
		return 0, cmp.Or(m.Err(), Errorf(m.Name, 0, "the line with the matrix's size is missing"))
	}
	if m.array && m.Len() != 2 || !m.array && m.Len() != 3 {
		return 0, m.Errorf(-1, "want the size: rows, columns and, in coordinate form, entries")
	}
	rows, rowsErr := m.whole(0, 1, MaxMatrixSide)
	columns, columnsErr := m.whole(1, 1, MaxMatrixSide)
	m.matrix.Rows, m.matrix.Columns = rows, columns
	switch err := cmp.Or(rowsErr, columnsErr); {
	case err != nil:
		return 0, err
	case m.mirror != 0 && rows != columns:
		return 0, m.Errorf(-1, "a symmetric matrix must be square, but this is %d × %d", rows, columns)
	case !m.array:
		return m.whole(2, 0, MaxMatrixEntries)
	case rows > MaxMatrixEntries/columns:
		return 0, m.Errorf(-1, "%d × %d is more than the limit of %d entries", rows, columns, MaxMatrixEntries)
	case m.mirror != 0:
		return rows * (rows + int(m.mirror)) / 2, nil
	}
	return rows * columns, nil
}

func (m *market) whole(column, least, most int) (int, error) {
	value, err := m.Float(column)
	if err == nil && (value != math.Trunc(value) || value < float64(least) || value > float64(most)) {
		err = m.Errorf(column, "want a whole number from %d to %d, not %s", least, most, Quote(m.Text(column)))
	}
	return int(value), err
}

func (m *market) readEntries(promised int) error {
	read := 0
	for place := m.columnStart(0); m.Next(); read++ {
		if read == promised {
			return m.Errorf(-1, "there are more entries than the %d that the size line promises", promised)
		}
		e, err := m.entry(place)
		if err != nil {
			return err
		}
		if e.Value != 0 {
			m.matrix.Entries = append(m.matrix.Entries, e)
			if m.mirror != 0 && e.Row != e.Column {
				m.matrix.Entries = append(m.matrix.Entries, Entry{Row: e.Column, Column: e.Row, Value: m.mirror * e.Value})
			}
		}
		place.Row++
		if place.Row == m.matrix.Rows {
			place = m.columnStart(place.Column + 1)
		}
	}
	if m.Err() == nil && read < promised {
		return Errorf(m.Name, 0, "the file ends after %d of its %d entries; was it cut short?", read, promised)
	}
	return m.Err()
}

// columnStart returns the place of a column's first value in array form, which
// leaves out what symmetry implies.
func (m *market) columnStart(column int) Entry {
	switch m.mirror {
	case 1:
		return Entry{Row: column, Column: column}
	case -1:
		return Entry{Row: column + 1, Column: column}
	}
	return Entry{Column: column}
}

func (m *market) entry(place Entry) (e Entry, err error) {
	switch {
	case m.array && m.Len() == 1:
		place.Value, err = m.value(0)
		return place, err
	case m.array:
		return e, m.Errorf(-1, "want one value on each line, not %d", m.Len())
	case m.Len() != 3 && (!m.pattern || m.Len() != 2):
		return e, m.Errorf(-1, "want a row, a column and, unless the matrix is a pattern, a value")
	}
	row, rowErr := m.whole(0, 1, m.matrix.Rows)
	column, columnErr := m.whole(1, 1, m.matrix.Columns)
	e = Entry{Row: row - 1, Column: column - 1, Value: 1}
	if !m.pattern {
		e.Value, err = m.value(2)
	}
	return e, cmp.Or(rowErr, columnErr, err)
}

// value also reads Fortran's exponent, as in 1.0D+00.
func (m *market) value(column int) (float64, error) {
	m.cells[column] = fortranExponent.Replace(m.cells[column])
	return m.Float(column)
}

var fortranExponent = strings.NewReplacer("D", "e", "d", "e")

// mergeRepeats sorts the entries and adds up those in one place, as SciPy and MATLAB do.
func (m *market) mergeRepeats() error {
	byPlace := func(a, b Entry) int { return cmp.Or(a.Row-b.Row, a.Column-b.Column) }
	slices.SortFunc(m.matrix.Entries, func(a, b Entry) int { return cmp.Or(byPlace(a, b), cmp.Compare(a.Value, b.Value)) })
	merged := m.matrix.Entries[:0]
	for _, e := range m.matrix.Entries {
		switch last := len(merged) - 1; {
		case last < 0 || byPlace(merged[last], e) != 0:
			merged = append(merged, e)
		case m.pattern:
		case m.mirror != 0:
			return Errorf(m.Name, 0, "entry (%d, %d) is given twice; a symmetric file holds one triangle, so call this one general", e.Row+1, e.Column+1)
		default:
			merged[last].Value += e.Value
		}
	}
	m.matrix.Entries = slices.DeleteFunc(merged, func(e Entry) bool { return e.Value == 0 })
	return nil
}

// WriteMatrixMarket writes m in coordinate form at full precision, below any comments.
func WriteMatrixMarket(w io.Writer, m *Matrix, comments ...string) error {
	out := bufio.NewWriterSize(w, readBytes)
	fmt.Fprintf(out, "%%%%MatrixMarket matrix coordinate real general\n")
	for _, comment := range comments {
		fmt.Fprintln(out, "%", Printable(comment))
	}
	fmt.Fprintln(out, m.Rows, m.Columns, len(m.Entries))
	var line []byte
	for _, e := range m.Entries {
		line = append(strconv.AppendInt(line[:0], int64(e.Row+1), 10), ' ')
		line = append(strconv.AppendInt(line, int64(e.Column+1), 10), ' ')
		line = append(strconv.AppendFloat(line, e.Value, 'g', -1, 64), '\n')
		_, _ = out.Write(line) // Flush reports it
	}
	return out.Flush()
}
