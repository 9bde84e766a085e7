package scenario

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/psimesh/psimesh/internal/format"
)

// node is a value as it was typed. Scalars stay text until the field that they
// go to says what they are, so that the name 007 is not the number 7.
type node struct {
	place   place
	form    form
	text    string
	quoted  bool
	entries []entry
	items   []*node
	// replaced is the section that this scalar overrode. If the scalar names a
	// kind, the section's other keys still hold.
	replaced []entry
	// exact says that the keys are the user's own, so that their spelling counts.
	exact bool
	// isRoot says that this is a whole scenario.
	isRoot bool
}

type form int

const (
	null form = iota
	scalar
	mapping
	list
)

func (f form) String() string {
	return [...]string{"nothing", "a single value", "keys and values", "a list"}[f]
}

type entry struct {
	key   string
	place place
	value *node
	// stale marks a key written for a kind that an override has replaced. It
	// stays only if the new kind has it too.
	stale bool
	// implied marks the key kind where only its value was written.
	implied bool
}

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

// sameWord ignores letter case, and the difference between - and _.
func sameWord(a, b string) bool {
	return strings.EqualFold(strings.ReplaceAll(a, "-", "_"), strings.ReplaceAll(b, "-", "_"))
}

func hasWord(words []string, word string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return sameWord(w, word) })
}

func (n *node) index(key string) int {
	return slices.IndexFunc(n.entries, func(e entry) bool { return e.key == key || !n.exact && sameWord(e.key, key) })
}

// holdsOwnKeys reports whether a dotted key is, or lies in, the params of a program.
func holdsOwnKeys(key string) bool { return hasWord(strings.Split(key, "."), "params") }

// child returns the value at a key or at a list's index, or nil.
func (n *node) child(key string) *node {
	if i := n.index(key); i >= 0 {
		return n.entries[i].value
	}
	if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(n.items) {
		return n.items[i]
	}
	return nil
}

// asList returns a list's items, or else n alone: one entry needs no brackets.
func (n *node) asList() []*node {
	if n.form == list {
		return n.items
	}
	return []*node{n}
}

// has reports whether key is there with a value.
func (n *node) has(key string) bool {
	child := n.child(key)
	return child != nil && child.form != null
}

// nearest returns the deepest node on a dotted path, and whether that is its end.
func (n *node) nearest(path string) (*node, bool) {
	for key := range strings.SplitSeq(path, ".") {
		child := n.child(key)
		if child == nil {
			return n, false
		}
		n = child
	}
	return n, true
}

func (n *node) clone() *node {
	c := *n
	c.entries, c.items = slices.Clone(n.entries), slices.Clone(n.items)
	for i := range c.entries {
		c.entries[i].value = c.entries[i].value.clone()
	}
	c.replaced = slices.Clone(n.replaced)
	for i := range c.replaced {
		c.replaced[i].value = c.replaced[i].value.clone()
	}
	for i := range c.items {
		c.items[i] = c.items[i].clone()
	}
	return &c
}

// String writes n on one line, for a label.
func (n *node) String() string {
	var parts []string
	switch n.form {
	case null:
		return "null"
	case scalar:
		return n.text
	case mapping:
		for _, e := range n.entries {
			parts = append(parts, e.key+": "+e.value.String())
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	for _, item := range n.items {
		parts = append(parts, item.String())
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

// plain returns n as encoding/json would have read it, for types that read themselves.
func (n *node) plain() any {
	switch n.form {
	case mapping:
		values := map[string]any{}
		for _, e := range n.entries {
			values[e.key] = e.value.plain()
		}
		return values
	case list:
		values := make([]any, len(n.items))
		for i, item := range n.items {
			values[i] = item.plain()
		}
		return values
	case null:
		return nil
	}
	if n.quoted {
		return n.text
	}
	return resolve(n.text)
}

// The plain scalars that YAML's core schema takes for numbers.
var (
	coreBased  = regexp.MustCompile(`^(0o[0-7]+|0x[0-9a-fA-F]+)$`)
	coreNumber = regexp.MustCompile(`^[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?$`)
	notFinite  = regexp.MustCompile(`^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$`)
)

// resolve reads a scalar without quotes by YAML's core schema. What is not finite comes as NaN.
func resolve(text string) any {
	switch {
	case slices.Contains([]string{"true", "True", "TRUE", "false", "False", "FALSE"}, text):
		return strings.EqualFold(text, "true")
	case notFinite.MatchString(text):
		return math.NaN()
	case coreBased.MatchString(text):
		if number, err := strconv.ParseUint(text, 0, 64); err == nil {
			return json.Number(strconv.FormatUint(number, 10))
		}
	case !coreNumber.MatchString(text):
	case json.Valid([]byte(text)) && !strings.ContainsAny(text, ".eE"):
		return json.Number(text) // with all its digits
	default:
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			return number
		}
	}
	return text
}
