package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

const (
	// MaxRowBytes bounds one row of a table.
	MaxRowBytes = 32 << 20

	chunkBytes = 256 << 10
	// blanks is the separator that stands for any run of spaces and tabs.
	blanks = ' '
)

var errOpenQuote = errors.New(`a cell opens with " and never closes`)

// rows splits text into rows of cells.
type rows struct {
	separator byte
	text      []byte // what is left
	line      int    // where text starts

	cells   [][]byte // of the last row; they point into the text
	rowLine int
	raw     []byte
}

// next moves to the next row that is neither empty nor a comment. It returns
// io.EOF at the end of the text.
func (r *rows) next() error {
	for len(r.text) > 0 {
		if err := r.split(); err != nil {
			return err
		}
		if slices.ContainsFunc(r.cells, func(cell []byte) bool { return len(cell) > 0 }) {
			return nil
		}
	}
	return io.EOF
}

// at returns a cell of the last row, or nothing past its end.
func (r *rows) at(column int) []byte {
	if column >= len(r.cells) {
		return nil
	}
	return unguard(r.cells[column])
}

// split takes one row off the text. A comment has no cells.
func (r *rows) split() error {
	b := r.text
	r.cells, r.rowLine = r.cells[:0], r.line
	i := r.skipPadding(b, 0)
	for more := !isComment(b[i:]); more; {
		cell, end, err := r.cell(b, i)
		if err != nil {
			return err
		}
		r.cells = append(r.cells, cell)
		if r.separator == blanks {
			i = r.skipPadding(b, end)
			more = !endsLine(b, i) && (b[i] != '#' || !isComment(b[i:]))
		} else if i, more = end, !endsLine(b, end); more {
			i = r.skipPadding(b, end+1)
		}
	}
	for !endsLine(b, i) {
		i++
	}
	r.raw, r.text = b[:i], b[pastLineEnd(b, i):]
	r.line++
	return nil
}

// cell reads the cell at b[i], and returns the place of the separator or line end after it.
func (r *rows) cell(b []byte, i int) (cell []byte, end int, err error) {
	end = i
	if i < len(b) && b[i] == '"' {
		if cell, end, err = unquote(b, i); err != nil {
			return nil, 0, err
		}
		if r.endsCell(b, end) || r.endsCell(b, r.skipPadding(b, end)) {
			r.line += countLines(cell)
			for !r.endsCell(b, end) {
				end++
			}
			return cell, end, nil
		}
		// Otherwise the quotes are part of the text.
		if countLines(cell) > 0 {
			return nil, 0, errOpenQuote
		}
	}
	for !r.endsCell(b, end) {
		end++
	}
	return bytes.TrimSpace(b[i:end]), end, nil
}

func unquote(b []byte, open int) (cell []byte, end int, err error) {
	doubled := false
	for end = open + 1; ; end++ {
		n := bytes.IndexByte(b[end:], '"')
		if n < 0 {
			return nil, 0, errOpenQuote
		}
		if end += n + 1; end == len(b) || b[end] != '"' {
			break
		}
		doubled = true
	}
	if cell = b[open+1 : end-1]; doubled {
		cell = bytes.ReplaceAll(cell, []byte(`""`), []byte(`"`))
	}
	return cell, end, nil
}

func (r *rows) endsCell(b []byte, i int) bool {
	return endsLine(b, i) || b[i] == r.separator || b[i] == '\t' && r.separator == blanks
}

func (r *rows) skipPadding(b []byte, i int) int {
	for i < len(b) && (b[i] == ' ' || b[i] == '\t' && r.separator != '\t') {
		i++
	}
	return i
}

func endsLine(b []byte, i int) bool { return i >= len(b) || b[i] == '\n' || b[i] == '\r' }

func pastLineEnd(b []byte, i int) int {
	if i+1 < len(b) && b[i] == '\r' && b[i+1] == '\n' {
		return i + 2
	}
	return min(i+1, len(b))
}

func countLines(b []byte) int {
	n := bytes.Count(b, []byte("\n"))
	if returns := bytes.Count(b, []byte("\r")); returns > 0 {
		n += returns - bytes.Count(b, []byte("\r\n"))
	}
	return n
}

var spreadsheetErrors = []string{"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}

func isComment(line []byte) bool {
	starts := func(prefix string) bool { return bytes.HasPrefix(line, []byte(prefix)) }
	return starts("#") && !slices.ContainsFunc(spreadsheetErrors, starts) || starts("%") || starts("```")
}

// chunks cuts a stream into pieces that hold whole rows.
type chunks struct {
	r         io.Reader
	name      string
	separator byte
	rest      []byte // read but not yet handed out
	line      int    // where rest starts
	ended     bool
}

// fill reads until rest has size bytes or the stream ends.
func (c *chunks) fill(size int) error {
	if c.ended || len(c.rest) >= size {
		return nil
	}
	have := len(c.rest)
	c.rest = slices.Grow(c.rest, size-have)
	n, err := io.ReadFull(c.r, c.rest[have:size])
	c.rest = c.rest[:have+n]
	if c.ended = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF); c.ended || err == nil {
		return nil
	}
	return Errorf(c.name, 0, "%w", err)
}

// next returns the next piece, or io.EOF. It takes over spare, an earlier piece's memory.
func (c *chunks) next(spare []byte) (rows, error) {
	for size := chunkBytes; size <= MaxRowBytes; size *= 2 {
		if err := c.fill(size); err != nil {
			return rows{}, err
		}
		if len(c.rest) == 0 {
			return rows{}, io.EOF
		}
		if n := c.wholeRows(); n > 0 {
			piece := rows{separator: c.separator, text: c.rest[:n], line: c.line}
			c.line += countLines(piece.text)
			c.rest = append(spare[:0], c.rest[n:]...)
			return piece, nil
		}
	}
	return rows{}, &Error{File: c.name, Line: c.line,
		Err: fmt.Errorf("the row is longer than the limit of %d MiB; is a closing quote missing?", MaxRowBytes>>20)}
}

// wholeLines returns how much of rest is known to be whole lines.
func (c *chunks) wholeLines() int {
	if c.ended {
		return len(c.rest)
	}
	// A last \r may be half of a \r\n.
	return bytes.LastIndexAny(bytes.TrimSuffix(c.rest, []byte("\r")), "\r\n") + 1
}

// wholeRows is like wholeLines, but does not cut at a line end within quotes.
func (c *chunks) wholeRows() int {
	n := c.wholeLines()
	if c.ended || bytes.IndexByte(c.rest[:n], '"') < 0 {
		return n
	}
	r := rows{separator: c.separator, text: c.rest[:n]}
	for len(r.text) > 0 {
		if r.split() != nil {
			break
		}
	}
	return n - len(r.text)
}
