package format

import (
	"bufio"
	"bytes"
	"io"
	"math"
	"strconv"
	"strings"
)

// Writer writes a CSV file, cell by cell, that [Table] reads back unchanged.
// Only Flush reports errors.
type Writer struct {
	out     *bufio.Writer
	started bool // whether the row has a cell
}

// NewWriter returns a Writer that has written the header, if there is one.
func NewWriter(w io.Writer, header ...string) *Writer {
	t := &Writer{out: bufio.NewWriterSize(w, readBytes)}
	if len(header) > 0 {
		t.Text(header...).EndRow()
	}
	return t
}

// Text adds cells of text. One that a spreadsheet would run as a formula gets a leading '.
func (w *Writer) Text(cells ...string) *Writer {
	for _, cell := range cells {
		if isFormula([]byte(cell)) && !isNumber(cell) {
			cell = "'" + cell
		}
		if strings.ContainsAny(cell, ",;\"\t\r\n ") || isComment([]byte(cell)) || cell != strings.TrimSpace(cell) {
			cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
		w.write(append(w.cell(), cell...))
	}
	return w
}

// Float adds numbers at full precision. NaN gives an empty cell.
func (w *Writer) Float(values ...float64) *Writer {
	for _, value := range values {
		if cell := w.cell(); math.IsNaN(value) {
			w.write(cell)
		} else {
			w.write(strconv.AppendFloat(cell, value, 'g', -1, 64))
		}
	}
	return w
}

// Int adds whole numbers.
func (w *Writer) Int(values ...int) *Writer {
	for _, value := range values {
		w.write(strconv.AppendInt(w.cell(), int64(value), 10))
	}
	return w
}

// EndRow ends the row.
func (w *Writer) EndRow() {
	w.write(append(w.out.AvailableBuffer(), '\n'))
	w.started = false
}

// Flush writes what is buffered, and returns the first error that was met.
func (w *Writer) Flush() error { return w.out.Flush() }

// cell returns a buffer to append the next cell to.
func (w *Writer) cell() []byte {
	if w.started {
		return append(w.out.AvailableBuffer(), ',')
	}
	w.started = true
	return w.out.AvailableBuffer()
}

func (w *Writer) write(b []byte) { _, _ = w.out.Write(b) } // bufio keeps the error for Flush

// isFormula looks past any 's, so that text that starts with one survives a round trip.
func isFormula(cell []byte) bool {
	cell = bytes.TrimLeft(cell, "' ")
	return len(cell) > 0 && strings.IndexByte("=+-@\t\r", cell[0]) >= 0
}

// unguard takes off the ' that keeps a spreadsheet from running a cell.
func unguard(cell []byte) []byte {
	if len(cell) > 0 && cell[0] == '\'' && isFormula(cell) {
		return cell[1:]
	}
	return cell
}
