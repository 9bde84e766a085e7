package exec

import (
	"bytes"
	"strings"
	"unicode"

	"go.uber.org/zap"
)

const stderrBytes = 2 << 10

// stderr logs each line that a program prints, and keeps the end for an error.
type stderr struct {
	log  *zap.Logger // or nil
	line []byte      // the part of one that has come
	tail []byte
	cut  bool
}

func (s *stderr) Write(data []byte) (int, error) {
	s.tail = append(s.tail, data...)
	if extra := len(s.tail) - stderrBytes; extra > 0 {
		s.tail = s.tail[:copy(s.tail, s.tail[extra:])]
		s.cut = true
	}
	for part := range bytes.Lines(data) {
		s.line = append(s.line, part...)
		if part[len(part)-1] == '\n' || len(s.line) >= stderrBytes {
			s.flush()
		}
	}
	return len(data), nil
}

func (s *stderr) flush() {
	if text := printable(string(s.line)); s.log != nil && text != "" {
		s.log.Info("the program printed", zap.String("text", text))
	}
	s.line = s.line[:0]
}

// String returns the end of what was printed.
func (s *stderr) String() string {
	text := strings.TrimSpace(printable(string(s.tail)))
	if s.cut {
		return "…" + text
	}
	return text
}

// printable returns the text without what a terminal would obey.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' || unicode.IsGraphic(r) {
			return r
		}
		return -1
	}, strings.TrimRightFunc(text, unicode.IsSpace))
}
