package format

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/psimesh/psimesh/proto/section"
)

// Table streams the rows of delimited text, a workbook or NumPy's arrays. It tells
// the separator, decimal mark, titles and header from the first rows, and skips
// comments and empty rows. Columns count from 0 here and from 1 in messages.
type Table struct {
	Name string
	// Header names the columns, or is nil.
	Header []string
	// Columns is the length of every row, unless the table is ragged.
	Columns int
	// Notes tell the user of anything that was left out. They are complete once all rows are read.
	Notes []string

	size    int64 // of the text, if it is known
	ragged  bool
	decimal byte
	numeric []bool
	sample  sample // of the data
	// The ways to write a missing value that the user declared, as text and as numbers.
	codes      []string
	codeValues []float64

	records    *records // of text
	arrays     *arrays  // or else
	firstLine  int      // of the data
	headerLine int      // if the header is a comment

	comments     int
	firstComment string

	cells []string
	line  int
	err   error
}

// NewTable reads r as far as its first row of data. The name is for messages.
func NewTable(r io.Reader, name string, options Options) (*Table, error) {
	in, err := Open(r, name)
	if err != nil {
		return nil, err
	}
	t := &Table{Name: name, ragged: options.Ragged, decimal: '.', codes: options.Missing}
	for _, code := range options.Missing {
		if value, err := parseNumber(code, '.'); err == nil {
			t.codeValues = append(t.codeValues, value)
		}
	}
	switch opening := in.Opening(); {
	case strings.HasPrefix(opening, zipMagic):
		err = t.openZip(in, options)
	case options.Sheet != "" || options.Arrays != nil:
		err = Errorf(name, 0, "this is no workbook or .npz file, so it has no sheets or arrays to choose from")
	case strings.HasPrefix(opening, npyMagic):
		err = t.openArray(in, options)
	default:
		t.size = in.Size
		err = t.openText(in, options)
	}
	if err != nil {
		return nil, err
	}
	return t, nil
}

// NewWords returns a ragged table whose cells are parted by blanks, for formats
// that have no title or header and leave nothing to guess. The text must be UTF-8.
func NewWords(r io.Reader, name string) *Table {
	t := &Table{Name: name, ragged: true, decimal: '.'}
	t.records = newRecords(newLines(r), dialect{separator: blanks, brackets: true})
	t.records.comment = t.countComment
	return t
}

func (t *Table) openText(r io.Reader, options Options) error {
	o := opening{lines: newLines(r), dialect: dialect{noComments: options.NoComments, brackets: options.Ragged}}
	for options.TitleLines != nil && o.number < *options.TitleLines {
		if _, err := o.next(); err != nil {
			return Errorf(t.Name, 0, "cannot read past the %s: %w", Count(*options.TitleLines, "title line"), err)
		}
	}
	if err := o.hold(); err != nil {
		return Errorf(t.Name, o.number, "%w", err)
	}
	o.separator = separators[options.Separator]
	if o.separator == 0 {
		o.separator = o.sniffSeparator()
	}
	t.records = newRecords(o.lines, o.dialect)
	t.records.comment = t.countComment
	s := o.sample(o.separator)
	if len(s) == 0 {
		t.Next()
		return cmp.Or(t.Err(), Errorf(t.Name, 0, "the file is empty"))
	}
	if titles := s.titles(o.separator, t.ragged); titles > 0 && options.TitleLines == nil {
		t.Notef("took what is above line %d for a title: %s", s[titles].line, Quote(s[0].raw))
		s = s[titles:]
	}
	t.firstLine = s[0].line
	if options.Transpose {
		return t.transpose(options, cmp.Or(decimalMarks[options.Decimal], s.decimalMark(o.separator)))
	}
	return t.layOut(s, o, options)
}

func (t *Table) layOut(s sample, o opening, options Options) (err error) {
	t.decimal = s.decimalMark(o.separator)
	if t.sample, err = t.readHeader(s, o, options); err != nil {
		return err
	}
	// Columns at the right that are empty throughout are stray separators.
	t.Columns = max(s[0].used(), sampleRow{cells: t.Header}.used())
	for _, row := range t.sample {
		t.Columns = max(t.Columns, min(row.used(), len(s[0].cells)))
	}
	if t.Header != nil {
		t.Header = append(t.Header, make([]string, t.Columns)...)[:t.Columns]
	}
	t.decimal = cmp.Or(decimalMarks[options.Decimal], t.sample.decimalMark(o.separator))
	t.numeric = t.sample.numeric(t.codes...)
	return nil
}

// Notef adds a note that names the file.
func (t *Table) Notef(note string, args ...any) {
	t.Notes = append(t.Notes, Printable(t.Name)+": "+fmt.Sprintf(note, args...))
}

// countComment counts what could be a row: a comment among the rows, or one above them with no blank after its mark.
func (t *Table) countComment(line int, text []byte) {
	among := t.line > 0 || t.Header != nil && line >= t.firstLine
	if text[0] == '`' || line == t.headerLine || !among && !startsWithLetter(string(text[1:])) {
		return
	}
	t.comments++
	if t.comments == 1 {
		t.firstComment = fmt.Sprintf("line %d: %s", line, Quote(string(text)))
	}
}

// Numeric reports whether a column starts with numbers or gaps, and not with text such as dates.
func (t *Table) Numeric(column int) bool { return column >= len(t.numeric) || t.numeric[column] }

// HoldsDates reports whether a column holds dates or times, as text or as NumPy's datetime64.
func (t *Table) HoldsDates(column int) bool {
	if t.arrays != nil {
		return t.arrays.cells[column].kind == 'M'
	}
	return !t.Numeric(column) && hasDates(t.Sample(column))
}

// Sample returns a column's cells in the first rows of data.
func (t *Table) Sample(column int) []string { return t.sample.column(column) }

// EstimateRows judges the number of rows by the first of them and the file's size. It is 0 where that is unknown.
func (t *Table) EstimateRows() float64 {
	if runs, rows := t.Shape(); t.arrays != nil {
		return float64(runs) * float64(rows)
	}
	length := 1
	for _, row := range t.sample {
		length += len(row.raw) + 1
	}
	return float64(t.size) * float64(len(t.sample)) / float64(length)
}

// BlankSeparated reports whether blanks part the cells, so that a name with blanks is cut up.
func (t *Table) BlankSeparated() bool { return t.records != nil && t.records.separator == blanks }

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
	if t.err == nil {
		t.cells, t.line, t.err = t.advance()
	}
	return t.err == nil
}

// Err returns what stopped Next, if it was not the end of the file.
func (t *Table) Err() error {
	if errors.Is(t.err, io.EOF) {
		return nil
	}
	return t.err
}

var errNotUTF8 = errors.New("the text is not UTF-8; save the file as UTF-8")

// advance reads the next row of data, and checks its shape.
func (t *Table) advance() (cells []string, line int, err error) {
	if t.arrays != nil {
		return nil, 0, t.arrays.next()
	}
	r := t.records
	err = r.next()
	for r.line < t.firstLine && (err == nil || errors.Is(err, errOpenQuote)) {
		err = r.next()
	}
	switch {
	case errors.Is(err, io.EOF):
		if t.comments > 0 {
			t.Notef(`left out %s, the first on %s; a name that starts with # or %% needs "quotes"`, Count(t.comments, "comment"), t.firstComment)
		}
		return nil, 0, err
	case err != nil:
		return nil, 0, Errorf(t.Name, r.line, "%w", err)
	case !utf8.Valid(r.raw) || bytes.IndexByte(r.raw, 0) >= 0:
		return nil, 0, Errorf(t.Name, r.line, "%w", errNotUTF8)
	}
	least := t.Columns
	if t.ragged {
		least = 1
	}
	cells = r.cells
	for len(cells) > least && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	switch {
	case t.isSummary(cells):
		return nil, 0, Errorf(t.Name, r.line, "%s looks like a row of totals or statistics; delete it, or start the line with #", Quote(string(r.raw)))
	case !t.ragged && len(cells) != t.Columns:
		return nil, 0, Errorf(t.Name, r.line, "the row has %s where the first has %d: %s", Count(len(cells), "cell"), t.Columns, Quote(string(r.raw)))
	}
	return cells, r.line, nil
}

// isSummary reports whether a row sums up the others. Among words, "average" may well be a category.
func (t *Table) isSummary(cells []string) bool {
	if cells[0] <= "9" {
		return false
	}
	labelled := func(word string) bool { return strings.EqualFold(cells[0], word) }
	if slices.ContainsFunc([]string{"total", "totals", "grand total", "sum"}, labelled) {
		return !t.ragged || t.Numeric(0) || len(cells) > 2 && cells[1] == ""
	}
	return slices.ContainsFunc([]string{"count", "mean", "average", "avg", "median", "std", "min", "max", "all"}, labelled) &&
		!t.ragged && (t.Numeric(0) || t.HoldsDates(0))
}
