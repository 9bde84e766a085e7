package scenario

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/psimesh/psimesh/proto/section"
)

// Document is a scenario as it was written, open to overrides.
type Document struct {
	// Name is that of the file without its extension, or of the example.
	Name string
	root *node
}

// Open reads a scenario file.
func Open(path string) (*Document, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	return Read(file, path)
}

// Read reads a scenario. The path names it in errors, and its folder is what
// the scenario's own paths are relative to.
func Read(r io.Reader, path string) (*Document, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder())), MaxBytes+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("%s: a scenario may have at most %d bytes; is this the right file?", path, MaxBytes)
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	root, err := parse(text, &source{name: path, dir: filepath.Dir(path), lines: strings.Split(text, "\n")})
	if err != nil {
		return nil, err
	}
	if root.form != mapping {
		return nil, root.place.errorf("", "want a scenario such as {graph: {kind: ring, agents: 10}}, not %s", root.form)
	}
	return &Document{Name: strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), root: root}, nil
}

// Clone returns a copy that can be overridden on its own.
func (d *Document) Clone() *Document { return &Document{d.Name, d.root.clone()} }

// Set applies an assignment such as task.dim=3. The value is YAML, and replaces
// what was there. Its paths are relative to the working folder. The origin,
// such as "--set", names it in errors.
func (d *Document) Set(origin, assignment string) error {
	from := &source{name: origin + " " + assignment, dir: "."}
	path, text, ok := strings.Cut(assignment, "=")
	if !ok || path == "" {
		return place{source: from}.errorf("", "want KEY=VALUE, such as strategy.step_size=0.02")
	}
	value, err := parse(text, from)
	if err != nil {
		return err
	}
	return d.root.put(strings.Split(path, "."), value, false)
}

// Case is one of a scenario's cases, with its overrides applied.
type Case struct {
	Name     string
	Document *Document
}

// Cases returns the scenario's cases in the order written, or none. A case's
// keys may be dotted, and its sections are merged into the scenario's.
func (d *Document) Cases() ([]Case, error) {
	written := d.root.child(casesKey)
	if written == nil || written.form == null {
		return nil, nil
	}
	if written.form != mapping {
		return nil, written.place.errorf(casesKey, "want a name and its overrides for each case, not %s", written.form)
	}
	base := d.Clone()
	base.root.remove(casesKey)
	var cases []Case
	for _, e := range written.entries {
		if e.value.form != mapping && e.value.form != null {
			return nil, e.value.place.errorf(casesKey+"."+e.key, "want overrides such as {subspace: {rank: 2}}, not %s", e.value.form)
		}
		c := Case{e.key, base.Clone()}
		if err := c.Document.root.merge(e.value.clone()); err != nil {
			return nil, err
		}
		cases = append(cases, c)
	}
	return cases, nil
}

const casesKey = "cases"

func (n *node) remove(key string) {
	n.entries = slices.DeleteFunc(n.entries, func(e entry) bool { return sameWord(e.key, key) })
}

func (n *node) merge(overrides *node) error {
	// A new kind goes first, so that only the keys from before it go stale.
	for _, choosing := range []bool{true, false} {
		for _, e := range overrides.entries {
			if choosesKind(e.key) != choosing {
				continue
			}
			if err := n.put(strings.Split(e.key, "."), e.value, true); err != nil {
				return err
			}
		}
	}
	return nil
}

func choosesKind(key string) bool {
	return sameWord(key, "kind") || sameWord(key, "rule") || sameWord(key, fileKind)
}

// put places value at a path below n, making the sections on the way.
func (n *node) put(path []string, value *node, merging bool) error {
	key, old := path[0], n.child(path[0])
	switch {
	case n.form == list && old == nil && key != strconv.Itoa(len(n.items)):
		return value.place.errorf("", "%q is not an index of that list, which has %d entries, counted from 0", key, len(n.items))
	case n.form == scalar:
		// The short form `weights: optimal` becomes a section.
		*n = node{place: n.place, form: mapping, entries: []entry{{key: "kind", place: n.place, value: n.clone()}}}
	case n.form == null && key == "0":
		n.form = list
	case n.form == null:
		n.form = mapping
	}
	switch {
	case len(path) > 1:
		if old == nil {
			old = &node{place: value.place}
			n.store(key, old)
		}
		return old.put(path[1:], value, merging)
	case merging && old != nil && old.form == mapping && value.form == mapping:
		return old.merge(value)
	}
	n.store(key, value)
	return nil
}

func (n *node) store(key string, value *node) {
	if n.form == list {
		if i, _ := strconv.Atoi(key); i < len(n.items) {
			n.items[i] = value
		} else {
			n.items = append(n.items, value)
		}
		return
	}
	if old := n.child(key); choosesKind(key) && (old == nil || !sameWord(key, fileKind) && !sameWord(old.text, value.text)) {
		for i := range n.entries {
			n.entries[i].stale = true
		}
	}
	n.remove(key)
	n.entries = append(n.entries, entry{key: key, place: value.place, value: value})
}

// Locate adds a line to an error that blames a key, and returns any other as it is.
func (d *Document) Locate(err error) error {
	blame, ok := errors.AsType[*section.Error](err)
	if !ok {
		return err
	}
	nearest, _ := d.root.nearest(blame.Key)
	if nearest == d.root {
		return &Error{place{source: d.root.place.source}, blame.Key, blame.Err}
	}
	return &Error{nearest.place, blame.Key, blame.Err}
}
