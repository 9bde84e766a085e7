package format

import (
	"encoding/csv"
	"io"
	"math"
	"strconv"
	"strings"
)

// Writer writes a CSV file, cell by cell, that [Table] reads back. Only Flush reports errors.
type Writer struct {
	out *csv.Writer
	row []string
}

// NewWriter returns a Writer that has written the header, if there is one.
func NewWriter(w io.Writer, header ...string) *Writer {
	t := &Writer{out: csv.NewWriter(w)}
	if len(header) > 0 {
		t.Text(header...).EndRow()
	}
	return t
}

// Text adds cells of text. One that a spreadsheet would run as a formula, or that
// would make its row a comment, gets a leading '.
func (w *Writer) Text(cells ...string) *Writer {
	for _, cell := range cells {
		harmless := IsNumber(cell) || len(w.row) > 0 && strings.IndexAny(cell, commentMarks) == 0
		switch {
		case !needsGuard(cell) || harmless:
		case strings.HasSuffix(strings.TrimSpace(cell), "'"):
			cell = "' " + cell // or it would read as 'quoted'
		default:
			cell = "'" + cell
		}
		w.row = append(w.row, cell)
	}
	return w
}

// Float adds numbers at full precision. NaN gives an empty cell.
func (w *Writer) Float(values ...float64) *Writer {
	for _, value := range values {
		cell := ""
		if !math.IsNaN(value) {
			cell = strconv.FormatFloat(value, 'g', -1, 64)
		}
		w.row = append(w.row, cell)
	}
	return w
}

// Int adds whole numbers.
func (w *Writer) Int(values ...int) *Writer {
	for _, value := range values {
		w.row = append(w.row, strconv.Itoa(value))
	}
	return w
}

// EndRow ends the row.
func (w *Writer) EndRow() {
	_ = w.out.Write(w.row) // the writer keeps the error for Flush
	w.row = w.row[:0]
}

// Flush writes what is buffered, and returns the first error that was met.
func (w *Writer) Flush() error {
	w.out.Flush()
	return w.out.Error()
}

const commentMarks = "#%"

// needsGuard looks past any 's, so that text that starts with one survives a round trip.
func needsGuard(cell string) bool {
	cell = strings.TrimLeft(cell, "' ")
	return cell != "" && strings.IndexByte("=+-@\t\r"+commentMarks, cell[0]) >= 0
}

// Unguard takes off the ' that [Writer.Text] adds. A label in single quotes, such as '-1', stays whole.
func Unguard(cell string) string {
	switch {
	case !strings.HasPrefix(cell, "'") || !needsGuard(cell):
		return cell
	case strings.HasSuffix(cell, "'"):
		return strings.TrimPrefix(cell, "' ")
	}
	return cell[1:]
}
