package format

import "fmt"

// Error is a fault at a place in a file.
type Error struct {
	File         string
	Line, Column int    // from 1; 0 where the fault has none
	Heading      string // the column's name, if it has one
	Err          error
}

// Errorf blames a line of a file, or the whole file if line is 0.
func Errorf(file string, line int, format string, args ...any) error {
	return &Error{File: file, Line: line, Err: fmt.Errorf(format, args...)}
}

func (e *Error) Error() string {
	place := Printable(e.File)
	if e.Line > 0 {
		place += fmt.Sprintf(", line %d", e.Line)
	}
	if e.Column > 0 {
		place += fmt.Sprintf(", column %d", e.Column)
	}
	if e.Heading != "" {
		place += " (" + Quote(e.Heading) + ")"
	}
	return place + ": " + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }
