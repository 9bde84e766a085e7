package scenario

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto/section"
)

// Set records an assignment such as task.dim=3, which holds in every case. The
// value is YAML, and replaces what was there. Its paths are relative to the
// working folder. The origin, such as "--set", names it in errors.
func (d *Document) Set(origin, assignment string) error {
	from := &source{name: origin + " " + assignment, dir: "."}
	key, text, ok := strings.Cut(assignment, "=")
	key = strings.TrimSpace(key)
	if !ok || key == "" {
		return place{source: from}.errorf("", "want KEY=VALUE, such as strategy.step_size=0.02")
	}
	value, err := parse(text, from)
	if err != nil {
		return err
	}
	assigned := entry{key: key, place: value.place, value: value}
	head, rest, _ := strings.Cut(key, ".")
	emptied := value.form == null
	if emptied && sameWord(head, "cases") && rest != "" {
		if dropped, err := d.dropCase(rest, assigned.place); dropped || err != nil {
			return err
		}
	}
	if sameWord(head, "sweep") && emptied {
		d.sweepDropped = true
		if sweep := d.root.child("sweep"); sweep != nil && sweep.form == mapping {
			sweep.remove(rest) // a dotted key
		}
	}
	if isComparisonKey(key) {
		return d.root.put(assigned, false)
	}
	d.overrides = append(d.overrides, assigned)
	return nil
}

// dropCase reports false for a path that leads into a case, and not to one.
func (d *Document) dropCase(path string, from place) (bool, error) {
	cases := cmp.Or(d.root.child("cases"), &node{})
	var names []string
	for _, e := range cases.entries {
		names = append(names, e.key)
	}
	i := slices.Index(names, path)
	if i < 0 {
		i = slices.IndexFunc(names, func(name string) bool { return sameWord(name, path) })
	}
	switch {
	case i >= 0 && len(names) == 1:
		return false, from.errorf("cases", "this would leave no case; --set cases= runs the scenario without any")
	case i >= 0:
		cases.entries = slices.Delete(cases.entries, i, i+1)
	case !strings.Contains(path, "."):
		return false, &Error{from, "cases", section.Unknown("case", path, names)}
	}
	return i >= 0, nil
}

// merge lays overrides over n, section by section. Their keys may be dotted.
func (n *node) merge(overrides *node) error {
	// A new kind goes first, so that only the keys from before it go stale.
	for _, choosing := range []bool{true, false} {
		for _, e := range overrides.entries {
			if choosesKind(e.key[strings.LastIndex(e.key, ".")+1:]) != choosing {
				continue
			}
			if err := n.put(e, true); err != nil {
				return err
			}
		}
	}
	return nil
}

func namesKind(key string) bool   { return sameWord(key, "kind") || sameWord(key, "rule") }
func choosesKind(key string) bool { return namesKind(key) || sameWord(key, fileKind) }

var indexBrackets = strings.NewReplacer("[", ".", "]", "")

// put places a copy of e's value at its dotted key below n, making the sections on the way.
func (n *node) put(e entry, merging bool) error {
	path, value := strings.Split(indexBrackets.Replace(e.key), "."), e.value
	if len(path) > MaxNesting || slices.Contains(path, "") {
		return e.place.errorf("", "want a key such as strategy.step_size, not %s", format.Quote(e.key))
	}
	if n.isRoot {
		if handled, err := n.putByName(path, e, merging); handled {
			return err
		}
		n.dropAlternative(path, value)
	}
	for i, key := range path {
		if err := n.makeContainer(key, path[:i], e.place); err != nil {
			return err
		}
		n.exact = n.exact || hasWord(path[:i], "params")
		old := n.child(key)
		switch last := i == len(path)-1; {
		case last && merging && old != nil && (old.form == scalar || old.form == mapping) && value.form == mapping:
			if old.form == scalar {
				old.expandShorthand()
			}
			return old.merge(value)
		case last:
			n.store(key, e.place, value.clone())
		case old == nil:
			old = &node{place: e.place}
			n.store(key, e.place, old)
		}
		n = old
	}
	return nil
}

// dropAlternative lets an override of the rounds replace the duration, and the other way round.
func (n *node) dropAlternative(path []string, value *node) {
	for key, other := range map[string]string{"rounds": "duration", "duration": "rounds"} {
		if sameWord(path[0], key) && value.form != null {
			n.remove(other)
		}
	}
}

// makeContainer makes n, which is at path, able to take key.
func (n *node) makeContainer(key string, path []string, from place) error {
	index, err := strconv.Atoi(key)
	switch isIndex := err == nil && index >= 0; {
	case isIndex && n.form == null:
		n.form = list
	case isIndex && len(path) > 0 && (n.form == scalar || n.form == mapping && sameWord(path[0], "faults")):
		*n = node{place: n.place, form: list, items: []*node{n.clone()}} // one entry needs no brackets
	case n.form == scalar:
		n.expandShorthand()
	case n.form == null:
		n.form = mapping
	}
	if n.form == list && (err != nil || index < 0 || index > len(n.items)) {
		return from.errorf(strings.Join(path, "."), "%s is not an index of this list, which has %d entries, counted from 0", format.Quote(key), len(n.items))
	}
	return nil
}

// expandShorthand turns the short form `weights: optimal` into a section.
func (n *node) expandShorthand() {
	kind := &node{place: n.place, form: scalar, text: n.text, quoted: n.quoted}
	*n = node{place: n.place, form: mapping, entries: n.replaced}
	n.store("kind", n.place, kind)
	n.entries[n.index("kind")].implied = true
}

func (n *node) store(key string, written place, value *node) {
	old := n.child(key)
	if old != nil && value.form == scalar {
		value.replaced = slices.Concat(old.replaced, old.entries)
	}
	if n.form == list {
		if i, _ := strconv.Atoi(key); i < len(n.items) {
			n.items[i] = value
		} else {
			n.items = append(n.items, value)
		}
		return
	}
	if choosesKind(key) && (old == nil || namesKind(key) && !sameWord(old.text, value.text)) {
		for i := range n.entries {
			n.entries[i].stale = true
		}
	}
	e := entry{key: key, place: written, value: value}
	if i := n.index(key); i >= 0 {
		n.entries[i] = e
	} else {
		n.entries = append(n.entries, e)
	}
	n.entries = slices.DeleteFunc(n.entries, func(other entry) bool { return namesKind(key) && namesKind(other.key) && other.value != value })
}

func (n *node) remove(key string) {
	n.entries = slices.DeleteFunc(n.entries, func(e entry) bool { return sameWord(e.key, key) })
}
