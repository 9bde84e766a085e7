package format

import (
	"io"
	"strings"
)

// Limits on a matrix file.
const (
	MaxMatrixSide    = 100_000_000
	MaxMatrixEntries = 200_000_000
)

// Matrix lists the entries that are not zero, each once, by row and then column.
type Matrix struct {
	Rows, Columns int
	Entries       []Entry
	// RowNames and ColumnNames are a CSV file's labels, or nil.
	RowNames, ColumnNames []string
	// Origin is the number that the file gives its first row: 1 in Matrix Market, else 0.
	Origin int
	// Notes tell the user of anything that was left out.
	Notes []string
}

// Entry is one value of a matrix. Rows and columns count from 0.
type Entry struct {
	Row, Column int
	Value       float64
}

// ReadMatrix reads a Matrix Market file, or a table of numbers whose rows and
// columns may have labels. The name is for messages.
func ReadMatrix(r io.Reader, name string) (*Matrix, error) { return Layout{}.ReadMatrix(r, name) }

// ReadMatrix is like the function of that name, for a table with this layout.
func (l Layout) ReadMatrix(r io.Reader, name string) (*Matrix, error) {
	return l.readMatrix(r, name, nil, (*Table).Float)
}

// ReadMatrixWithGaps is like ReadMatrix, but gives NaN for a cell that is empty, or holds a dash or the like.
func (l Layout) ReadMatrixWithGaps(r io.Reader, name string) (*Matrix, error) {
	return l.readMatrix(r, name, []string{"-", "–", "—"}, (*Table).FloatOrNaN)
}

type cellReader func(t *Table, column int) (float64, error)

func (l Layout) readMatrix(r io.Reader, name string, missing []string, cell cellReader) (*Matrix, error) {
	in, err := Open(r, name)
	if err != nil {
		return nil, err
	}
	if banner := marketBanner.FindStringSubmatch(in.Opening()); banner != nil {
		if l.Transpose {
			return nil, Errorf(name, 0, "only a table can be transposed, and this is Matrix Market")
		}
		return readMarket(in, name, strings.ToLower(banner[1]))
	}
	if strings.Contains(in.Opening(), "%%MatrixMarket") {
		return nil, Errorf(name, 0, "nothing may come before %%%%MatrixMarket, which must start the file")
	}
	t, err := NewTable(in, name, Options{Layout: l, Header: WordHeader, Missing: missing})
	if err != nil {
		return nil, err
	}
	return readDense(t, cell)
}

func readDense(t *Table, cell cellReader) (*Matrix, error) {
	labels := labelColumn(t)
	m := &Matrix{}
	var columns []int
	for column := range t.Columns {
		if column == labels {
			continue
		}
		columns = append(columns, column)
		if t.Header != nil {
			m.ColumnNames = append(m.ColumnNames, t.Header[column])
		}
	}
	m.Columns = len(columns)
	for ; t.Next(); m.Rows++ {
		if labels >= 0 {
			m.RowNames = append(m.RowNames, t.Label(labels))
		}
		for j, column := range columns {
			value, err := cell(t, column)
			if err != nil {
				return nil, err
			}
			if value != 0 {
				m.Entries = append(m.Entries, Entry{Row: m.Rows, Column: j, Value: value})
			}
		}
		if len(m.Entries) > MaxMatrixEntries {
			return nil, t.Errorf(-1, "the matrix has more than the limit of %d entries", MaxMatrixEntries)
		}
	}
	if t.Err() == nil && m.Rows == 0 {
		return nil, Errorf(t.Name, 0, "the file has no rows of numbers")
	}
	m.Notes = t.Notes
	return m, t.Err()
}

// labelColumn returns the column that names the rows, or −1.
func labelColumn(t *Table) int {
	switch header := t.Header; {
	case t.Columns < 2:
		return -1
	case !t.Numeric(0), header != nil && (header[0] == "" || header[0] == "Unnamed: 0" || !IsNumber(header[0]) && IsNumber(header[1])):
		return 0
	}
	if last := t.Columns - 1; t.Header != nil && t.Header[last] == "" && !t.Numeric(last) {
		return last
	}
	return t.Find("agent", "node", "id", "name")
}
