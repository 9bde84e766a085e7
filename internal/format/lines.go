package format

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// lines hands out those that are held, and then the scanner's.
type lines struct {
	held    [][]byte
	scanner *bufio.Scanner // may be nil
	number  int            // of the last line
}

func newLines(r io.Reader) lines {
	scanner := bufio.NewScanner(fullReader{r})
	scanner.Buffer(make([]byte, 2*readBytes), MaxRowBytes) // larger than an Input's, which then reads straight into it
	scanner.Split(scanLines)
	return lines{scanner: scanner}
}

// fullReader fills the buffer that it is given. After each read a Scanner searches a long line from its start.
type fullReader struct{ r io.Reader }

func (g fullReader) Read(b []byte) (n int, err error) {
	for n < len(b) && err == nil {
		var more int
		more, err = g.r.Read(b[n:])
		n += more
	}
	return n, err
}

// scanLines is bufio.ScanLines, but a lone CR ends a line too.
func scanLines(data []byte, atEOF bool) (int, []byte, error) {
	advance, line, err := bufio.ScanLines(data, atEOF)
	rest := line
	if advance == 0 {
		rest = bytes.TrimSuffix(data, []byte("\r")) // which may be half of a CRLF
	}
	if end := bytes.IndexByte(rest, '\r'); end >= 0 {
		return end + 1, data[:end], nil
	}
	return advance, line, err
}

// next returns a line that is valid until the next call, or io.EOF.
func (l *lines) next() ([]byte, error) {
	l.number++
	if len(l.held) > 0 {
		line := l.held[0]
		l.held = l.held[1:]
		return line, nil
	}
	if l.scanner == nil {
		return nil, io.EOF
	}
	more := l.scanner.Scan()
	switch err := l.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, errLongRow
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("the file ends too soon; was it cut short?")
	case err != nil:
		return nil, err
	case !more:
		return nil, io.EOF
	}
	return l.scanner.Bytes(), nil
}
