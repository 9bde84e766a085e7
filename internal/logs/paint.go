package logs

import (
	"hash/crc32"
	"io"
	"os"

	"golang.org/x/term"
)

// Paint colours text if it is true, and else leaves it alone.
type Paint bool

// PaintFor colours what goes to a terminal, unless NO_COLOR is set.
func PaintFor(w io.Writer) Paint { return Columns(w) > 0 && os.Getenv("NO_COLOR") == "" }

// Columns returns the width of the terminal behind w, or 0 if there is none that can redraw a line.
func Columns(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0
	}
	columns, _, _ := term.GetSize(int(file.Fd())) // 0 on an error
	return columns
}

func (p Paint) in(code, text string) string {
	if !p || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// Bold is for headings.
func (p Paint) Bold(text string) string { return p.in("1", text) }

// Faint is for what the eye may skip.
func (p Paint) Faint(text string) string { return p.in("2", text) }

// Good is for success.
func (p Paint) Good(text string) string { return p.in("32", text) }

// Warn is for doubt.
func (p Paint) Warn(text string) string { return p.in("33", text) }

// Bad is for failure.
func (p Paint) Bad(text string) string { return p.in("31", text) }

// Accent is for curves, bars and addresses.
func (p Paint) Accent(text string) string { return p.in("36", text) }

// Source gives each name a colour of its own, the same on every run.
func (p Paint) Source(name string) string {
	codes := [...]string{"32", "34", "35", "36", "92", "94", "95", "96"}
	return p.in(codes[crc32.ChecksumIEEE([]byte(name))%uint32(len(codes))], name)
}
