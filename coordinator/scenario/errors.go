package scenario

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/token"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto/section"
)

// place is where something was typed: in a file, or in a flag.
type place struct {
	source       *source
	line, column int
}

type source struct {
	name  string
	dir   string   // what paths are relative to
	lines []string // nil for a flag
}

// Error is a fault in a scenario, with its place.
type Error struct {
	place place
	key   string
	err   error
}

func (e *Error) Unwrap() error { return e.err }

func (e *Error) Error() string {
	const longestShownLine = 160
	p, where := e.place, format.Printable(e.place.source.name)
	inFile := p.line > 0 && p.line <= len(p.source.lines)
	if inFile {
		where += fmt.Sprintf(":%d:%d", p.line, p.column)
	}
	if e.key != "" {
		where += ": " + format.Printable(e.key)
	}
	message := where + ": " + e.err.Error()
	if inFile && len(p.source.lines[p.line-1]) <= longestShownLine {
		line := format.Printable(strings.ReplaceAll(p.source.lines[p.line-1], "\t", " "))
		message += fmt.Sprintf("\n%5d | %s\n      | %*s", p.line, line, min(p.column, longestShownLine), "^")
	}
	return message
}

func (p place) errorf(key, format string, args ...any) error {
	return &Error{p, key, fmt.Errorf(format, args...)}
}

// locate locates an error of the section n, at the key that it names if it names one.
func locate(n *node, path string, err error) error {
	if blamed, ok := errors.AsType[*section.Error](err); ok {
		n, _ = n.nearest(blamed.Key)
		path, err = join(path, blamed.Key), blamed.Err
	}
	return &Error{n.place, path, err}
}

func unknownKey(e entry, keys []string) error {
	if _, err := strconv.Atoi(e.key); err == nil && e.value.form == null {
		return fmt.Errorf("a stray %s: write decimals with a point, and thousands with no comma", e.key)
	}
	if key, value, ok := strings.Cut(e.key, ":"); ok {
		return fmt.Errorf("put a space after the colon, as in %.40s: %.40s", key, value)
	}
	if key, value, ok := strings.Cut(e.key, "="); ok {
		return fmt.Errorf("write a colon and a space for the =, as in %.40s: %.40s", strings.TrimSpace(key), strings.TrimSpace(value))
	}
	if outer, inner, ok := strings.Cut(e.key, "."); ok && hasWord(keys, outer) {
		return fmt.Errorf("dotted keys are for cases, sweep and flags; here, write %s: {%.40s: …}", outer, inner)
	}
	return section.Unknown("key", e.key, keys)
}

// checkPastedText names what a scenario picks up from web pages and other
// languages, which YAML would take for a part of a key or a value.
func checkPastedText(tokens token.Tokens, from *source) error {
	for _, t := range tokens {
		if t.Type != token.StringType && t.Type != token.InvalidType || t.Prev != nil && (t.Prev.Type == token.LiteralType || t.Prev.Type == token.FoldedType) {
			continue
		}
		advice := ""
		switch text := strings.TrimSpace(t.Origin); {
		case strings.ContainsAny(t.Origin, "\u00a0\u202f"):
			advice = "there is a no-break space here; replace it with a plain one, or put the text in quotes"
		case strings.HasPrefix(text, "`") && t.Position.Column == 1:
			advice = "remove the ``` lines round the scenario"
		case strings.HasPrefix(text, "// "), strings.HasPrefix(text, "/* "):
			advice = "comments start with #"
		case strings.HasPrefix(text, "“"), strings.HasPrefix(text, "‘"):
			advice = `these quotes are curly; write straight ones, "like these"`
		default:
			continue
		}
		return placeOf(from, t).errorf("", "%s", advice)
	}
	return nil
}

func syntaxAdvice(syntax yaml.Error, from *source) string {
	message, line := syntax.GetMessage(), placeOf(from, syntax.GetToken()).line
	if line > 0 && line <= len(from.lines) && strings.HasPrefix(strings.TrimLeft(from.lines[line-1], " "), "\t") {
		return message + "; indent with spaces, not tabs"
	}
	if strings.Contains(message, "escape") || strings.Contains(message, "hex") {
		return message + "; put a path with backslashes in single quotes"
	}
	return message
}
