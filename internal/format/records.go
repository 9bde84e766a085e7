package format

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// MaxRowBytes bounds one row of a table.
const MaxRowBytes = 32 << 20

var (
	errOpenQuote = errors.New(`a cell opens with " and never closes, or goes on after its closing quote`)
	errLongRow   = fmt.Errorf("the row is longer than the limit of %d MiB; is a closing quote missing?", MaxRowBytes>>20)
)

// records feeds encoding/csv one line at a time, so that comments never reach it.
type records struct {
	lines
	dialect
	csv    *csv.Reader
	unread []byte // of the line that csv is being given

	cells []string // of the last row
	line  int      // where it starts
	raw   []byte
	// comment is told of each line that is left out, or cut short, as one.
	comment func(line int, text []byte)
}

// dialect is how lines become cells.
type dialect struct {
	separator  rune
	noComments bool
	brackets   bool // whether they keep a cell together
}

func newRecords(l lines, d dialect) *records {
	r := &records{lines: l, dialect: d, comment: func(int, []byte) {}}
	r.csv = csv.NewReader(r)
	r.csv.Comma = d.separator
	r.csv.FieldsPerRecord = -1
	r.csv.LazyQuotes = true
	r.csv.ReuseRecord = true
	return r
}

// Read gives encoding/csv the row's first line, and more only while a quote is open.
func (r *records) Read(b []byte) (int, error) {
	if len(r.unread) == 0 {
		if r.number == r.line && bytes.Count(r.raw, []byte(`"`))%2 == 0 {
			return 0, errOpenQuote
		}
		line, err := r.lines.next()
		switch {
		case errors.Is(err, io.EOF):
			return 0, errOpenQuote
		case err != nil:
			return 0, err
		case len(r.raw)+len(line) > MaxRowBytes:
			return 0, errLongRow
		}
		r.offer(line)
	}
	n := copy(b, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *records) offer(line []byte) {
	start := len(r.raw)
	r.raw = append(append(r.raw, line...), '\n')
	r.unread = r.raw[start:]
}

// next moves to the next row that is neither empty nor a comment, or returns io.EOF.
func (r *records) next() error {
	for {
		line, err := r.lines.next()
		r.line = r.number
		if err != nil {
			return err
		}
		line = r.withoutComment(line)
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if err := r.split(line); err != nil {
			return err
		}
		if slices.ContainsFunc(r.cells, func(cell string) bool { return cell != "" }) {
			return nil
		}
	}
}

// paddedQuote is a quoted cell with blanks after it, which encoding/csv would take for text.
var paddedQuote = regexp.MustCompile(`("(?:[^"]|"")*")(?: +([,;|\t]|$))?`)

func (r *records) split(line []byte) (err error) {
	quoted := bytes.IndexByte(line, '"') >= 0
	if r.separator == blanks {
		line = bytes.ReplaceAll(bytes.TrimSpace(line), []byte("\t"), []byte(" "))
	} else if quoted && bytes.Contains(line, []byte(`" `)) {
		line = paddedQuote.ReplaceAll(line, []byte("$1$2"))
	}
	r.raw = r.raw[:0]
	r.offer(line)
	r.csv.TrimLeadingSpace = r.separator == blanks || quoted && r.separator != '\t'
	r.cells, err = r.csv.Read()
	r.raw = r.raw[:len(r.raw)-1]
	if r.brackets && bytes.ContainsAny(line, "([{") {
		r.cells = joinBrackets(r.cells, string(r.separator))
	}
	for i, cell := range r.cells {
		if cell != "" && (!visible(cell[0]) || !visible(cell[len(cell)-1])) {
			r.cells[i] = strings.TrimSpace(cell)
		}
	}
	return err
}

// visible reports whether a byte is a character of ASCII, and no blank.
func visible(c byte) bool { return ' ' < c && c <= '~' }

// joinBrackets makes one cell again of a name such as (0, 1), or of NetworkX's {attributes}.
func joinBrackets(cells []string, separator string) []string {
	var joined []string
	start, depth := 0, 0
	for i, cell := range cells {
		for _, c := range cell {
			switch c {
			case '(', '[', '{':
				depth++
			case ')', ']', '}':
				depth--
			}
		}
		if depth <= 0 {
			joined = append(joined, strings.Join(cells[start:i+1], separator))
			start = i + 1
			depth = 0
		}
	}
	return append(joined, cells[start:]...)
}

func (r *records) withoutComment(line []byte) []byte {
	if r.noComments {
		return line
	}
	text := line
	for len(text) > 0 && (text[0] == ' ' || text[0] == '\t' && r.separator != '\t') {
		text = text[1:]
	}
	if isComment(text) {
		r.comment(r.line, text)
		return nil
	}
	if r.separator != blanks || bytes.IndexByte(line, '#') < 0 {
		return line
	}
	// Between blanks, a comment may also end a row.
	quoted := false
	for i, c := range text {
		quoted = quoted != (c == '"')
		if c == '#' && !quoted && i > 0 && text[i-1] <= ' ' && isComment(text[i:]) {
			if startsWithLetter(string(text[i+1:])) { // it could be a name
				r.comment(r.line, text[i:])
			}
			return text[:i]
		}
	}
	return line
}

var spreadsheetErrors = []string{"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}

func isComment(line []byte) bool {
	starts := func(prefix string) bool { return bytes.HasPrefix(line, []byte(prefix)) }
	return starts("#") && !slices.ContainsFunc(spreadsheetErrors, starts) || starts("%") || starts("```")
}
