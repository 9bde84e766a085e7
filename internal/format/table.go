package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/psimesh/psimesh/proto/section"
)

// HeaderRule says how to tell whether a table's first row names its columns.
type HeaderRule int

const (
	// GuessHeader takes words above numbers for a header, and also distinct
	// whole numbers above fractions, such as the ids of sensors.
	GuessHeader HeaderRule = iota
	// WordHeader is for matrices, whose first row may well be whole numbers.
	WordHeader
	// NeedHeader is like GuessHeader, but refuses a table without one.
	NeedHeader
	// NoHeader takes every row for data.
	NoHeader
)

// Options adapt a [Table] to one kind of file.
type Options struct {
	Header HeaderRule
	// Ragged lets rows differ in length, as in an edge list.
	Ragged bool
}

// Table streams the rows of a delimited text file in constant memory. It tells
// the separator, decimal mark, titles and header from the first rows, and skips
// comments and empty rows. Columns count from 0 here and from 1 in messages.
type Table struct {
	Name string
	// Header names the columns, or is nil.
	Header []string
	// Columns is the length of every row, unless the table is ragged.
	Columns int
	// Notes tell the user of anything that was left out.
	Notes []string

	ragged    bool
	decimal   byte
	numeric   []bool
	firstLine int // of the data

	source chunks
	piece  []byte
	rows   rows
	err    error
}

// NewTable reads r as far as its first row of data. The name is for messages.
func NewTable(r io.Reader, name string, options Options) (*Table, error) {
	t := &Table{Name: name, ragged: options.Ragged, source: chunks{r: Decode(r), name: name, line: 1}}
	text, err := t.opening()
	if err != nil {
		return nil, err
	}
	separator := sniffSeparator(text)
	t.source.separator = separator
	s := takeSample(text, separator)
	if len(s) == 0 {
		if t.Next(); t.err != nil {
			return nil, t.err
		}
		return nil, Errorf(name, 0, "the file is empty")
	}
	if titles := s.titles(separator, t.ragged); titles > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("%s: took what is above line %d for a title: %s", Printable(name), s[titles].line, Quote(s[0].raw)))
		s = s[titles:]
	}
	if err := t.layOut(s, text, options.Header); err != nil {
		return nil, err
	}
	return t, nil
}

// NewWords returns a ragged table whose cells are parted by blanks, for formats
// that have no title or header and leave nothing to guess.
func NewWords(r io.Reader, name string) *Table {
	return &Table{Name: name, ragged: true, decimal: '.', source: chunks{r: Decode(r), name: name, separator: blanks, line: 1}}
}

// opening returns enough whole lines to take a sample from.
func (t *Table) opening() ([]byte, error) {
	for size := chunkBytes; ; size *= 2 {
		if err := t.source.fill(size); err != nil {
			return nil, err
		}
		if bytes.IndexByte(t.source.rest, 0) >= 0 {
			return nil, Errorf(t.Name, 0, "this is not a text file; if it is a workbook or an archive, save or unpack it as CSV in UTF-8")
		}
		text := t.source.rest[:t.source.wholeLines()]
		if t.source.ended || len(takeSample(text, ',')) >= minSampleRows {
			return text, nil
		}
		if size >= MaxRowBytes {
			if len(text) == 0 {
				_, err := t.source.next(nil)
				return nil, err
			}
			return text, nil
		}
	}
}

func (t *Table) layOut(s sample, text []byte, rule HeaderRule) error {
	separator, first := t.source.separator, s[0]
	t.firstLine, t.Columns = first.line, first.used()
	t.decimal = s.decimalMark(separator)
	headed, inFloats := s.startsWithHeader(rule), false
	if !headed && rule == GuessHeader {
		var err error
		if inFloats, err = t.startsWithFloatHeader(s); err != nil {
			return err
		}
	}
	var header []string
	if headed || inFloats {
		header, s = first.cells, s[1:]
		t.firstLine++
	} else if rule == NeedHeader || rule == GuessHeader && separator != blanks {
		if names := commentedHeader(text, separator, first.line-1); len(names) == len(first.cells) {
			header = names
		}
	}
	if header == nil && rule == NeedHeader {
		return Errorf(t.Name, first.line, "the first row must name the columns, but it holds %s", Quote(first.raw))
	}
	// Columns at the right that are empty throughout are stray separators.
	t.Columns = max(t.Columns, sampleRow{cells: header}.used())
	for _, row := range s {
		t.Columns = max(t.Columns, min(row.used(), len(first.cells)))
	}
	t.decimal, t.numeric = s.decimalMark(separator), s.numeric()
	for _, name := range header[:min(len(header), t.Columns)] {
		if !utf8.ValidString(name) {
			return Errorf(t.Name, first.line, "%w", errNotUTF8)
		}
		t.Header = append(t.Header, t.label(unguard(bytes.TrimSpace([]byte(name)))))
	}
	if len(t.Header) > 0 && count(t.Header, isNumber) == len(t.Header) && (inFloats || !counts(t.Header)) {
		t.Notes = append(t.Notes, fmt.Sprintf("%s: took the whole numbers on line %d for the columns' names", Printable(t.Name), first.line))
	}
	if header == nil && rule == GuessHeader && t.standsOut(first, s[1:]) {
		t.Notes = append(t.Notes, fmt.Sprintf("%s: took line %d for data; if it names the columns, write its numbers without decimals", Printable(t.Name), first.line))
	}
	return nil
}

// Numeric reports whether a column starts with numbers or gaps, and not with text such as dates.
func (t *Table) Numeric(column int) bool { return column >= len(t.numeric) || t.numeric[column] }

// Find returns the first column with one of the names, in any letter case, or −1.
func (t *Table) Find(names ...string) int {
	header := t.Names()
	for _, name := range names {
		if i := slices.Index(header, name); i >= 0 {
			return i
		}
		if i := slices.IndexFunc(header, func(h string) bool { return strings.EqualFold(h, name) }); i >= 0 {
			return i
		}
	}
	return -1
}

// Column is like Find for a name that one column, and only one, must have.
func (t *Table) Column(name string) (int, error) {
	i := t.Find(name)
	if i < 0 && t.Header == nil {
		return 0, Errorf(t.Name, t.firstLine, "no header names a column %s; add one, or give the column's position from 0 to %d", Quote(name), t.Columns-1)
	}
	if i < 0 {
		return 0, Errorf(t.Name, 0, "%w", section.Unknown("column", name, t.Header))
	}
	if t.Header != nil && slices.Contains(t.Header[i+1:], t.Header[i]) {
		return 0, Errorf(t.Name, 0, "two columns are named %s; rename one", Quote(name))
	}
	return i, nil
}

// Names returns the header, or else the columns' positions from 0.
func (t *Table) Names() []string {
	if t.Header != nil {
		return t.Header
	}
	names := make([]string, t.Columns)
	for i := range names {
		names[i] = strconv.Itoa(i)
	}
	return names
}

// Next moves to the next row. After it returns false, check Err.
func (t *Table) Next() bool {
	for t.err == nil {
		err := t.advance(&t.rows)
		if err == nil {
			return true
		}
		if errors.Is(err, io.EOF) {
			cells := t.rows.cells
			t.rows, err = t.source.next(t.piece)
			t.piece, t.rows.cells = t.rows.text, cells[:0]
		}
		if errors.Is(err, io.EOF) {
			return false
		}
		t.err = err
	}
	return false
}

var errNotUTF8 = errors.New("the text is not UTF-8; save the file as UTF-8")

// advance moves r to its next row of data, and checks the row's shape.
func (t *Table) advance(r *rows) error {
	err := r.next()
	for err == nil && r.rowLine < t.firstLine {
		err = r.next()
	}
	switch {
	case errors.Is(err, io.EOF):
		return err
	case err != nil:
		return Errorf(t.Name, r.rowLine, "%w", err)
	case !utf8.Valid(r.raw):
		return Errorf(t.Name, r.rowLine, "%w", errNotUTF8)
	}
	least := t.Columns
	if t.ragged {
		least = 1
	}
	for len(r.cells) > least && len(r.cells[len(r.cells)-1]) == 0 {
		r.cells = r.cells[:len(r.cells)-1]
	}
	switch {
	case isTotal(r.cells[0]) && (!t.ragged || t.Numeric(0)):
		return Errorf(t.Name, r.rowLine, "%s looks like a row of totals; delete it, or start the line with #", Quote(string(r.raw)))
	case !t.ragged && len(r.cells) != t.Columns:
		return Errorf(t.Name, r.rowLine, "the row has %s where the first has %d: %s", Count(len(r.cells), "cell"), t.Columns, Quote(string(r.raw)))
	}
	return nil
}

func isTotal(cell []byte) bool {
	return len(cell) > 0 && cell[0] > '9' && slices.ContainsFunc([]string{"total", "totals", "grand total", "sum"},
		func(word string) bool { return bytes.EqualFold(cell, []byte(word)) })
}

// Err returns what stopped Next, if it was not the end of the file.
func (t *Table) Err() error { return t.err }

// Len returns the number of cells in the row.
func (t *Table) Len() int { return len(t.rows.cells) }

// Line returns the row's line in the file.
func (t *Table) Line() int { return t.rows.rowLine }

// Bytes returns a cell without its quotes, or nothing past the end of the row.
// It is valid until the next call of Next.
func (t *Table) Bytes(column int) []byte { return t.rows.at(column) }

// Text is like Bytes, but makes a copy.
func (t *Table) Text(column int) string { return string(t.Bytes(column)) }

// Label is like Text for an agent's name. It undoes what a tool that holds ids
// as floats makes of them: 7.0 and 7.0e+00 are both 7.
func (t *Table) Label(column int) string { return t.label(t.Bytes(column)) }

func (t *Table) label(cell []byte) string {
	if bytes.ContainsAny(cell, ".,+") && floatLabelPattern.Match(cell) {
		if value, err := parseNumber(cell, t.decimal); err == nil && value == math.Trunc(value) && math.Abs(value) < 1<<53 {
			return strconv.FormatFloat(value, 'f', 0, 64)
		}
	}
	return string(cell)
}

// Float returns a cell's finite number.
func (t *Table) Float(column int) (float64, error) {
	return t.number(t.Bytes(column), t.Line(), column, false)
}

// FloatOrNaN is like Float, but returns NaN for a cell that is empty or says NA or the like.
func (t *Table) FloatOrNaN(column int) (float64, error) {
	return t.number(t.Bytes(column), t.Line(), column, true)
}

func (t *Table) number(cell []byte, line, column int, gaps bool) (float64, error) {
	value, err := parseNumber(cell, t.decimal)
	switch {
	case err == nil:
		return value, nil
	case gaps && errors.Is(err, errMissing):
		return math.NaN(), nil
	}
	return 0, t.blame(line, column, err)
}

// Errorf blames a cell of the row, or the whole row if column is −1.
func (t *Table) Errorf(column int, format string, args ...any) error {
	return t.blame(t.Line(), column, fmt.Errorf(format, args...))
}

func (t *Table) blame(line, column int, err error) error {
	e := &Error{File: t.Name, Line: line, Column: column + 1, Err: err}
	if 0 <= column && column < len(t.Header) {
		e.Heading = t.Header[column]
	}
	return e
}
