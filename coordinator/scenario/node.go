package scenario

import (
	"slices"
	"strconv"
	"strings"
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
