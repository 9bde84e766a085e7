package scenario

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/psimesh/psimesh/agent"
	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto/section"
)

// fileKind is the kind of a section that names a file and no kind.
const fileKind = "file"

// chooser is a section.Table without its type parameter.
type chooser struct {
	key      string // the key that names the kind
	fallback string // the kind where none is named
	names    []string
	docs     []string
	choose   func(i int) reflect.Value // a section.Choice
}

// newDecoder knows every table of kinds. Those of tasks and strategies are
// passed in, because a user's binary adds to them.
func newDecoder(kinds agent.Kinds) decoder {
	d := decoder{choosers: map[reflect.Type]chooser{}}
	addTable(d, graph.Kinds, "kind", "")
	addTable(d, kinds.Tasks, "kind", "lms")
	addTable(d, subspace.Kinds, "kind", "consensus")
	addTable(d, weights.Kinds, "rule", "metropolis")
	addTable(d, kinds.Strategies, "kind", "atc")
	addTable(d, kinds.Codecs, "kind", "")
	addTable(d, kinds.Faults, "kind", "")
	return d
}

func addTable[T any](d decoder, table section.Table[T], key, fallback string) {
	c := chooser{key: key, fallback: fallback, names: table.Names(), choose: func(i int) reflect.Value {
		return reflect.ValueOf(section.Choice[T]{Kind: table[i].Name, Value: table[i].New()})
	}}
	for _, kind := range table {
		c.docs = append(c.docs, kind.Doc)
	}
	d.choosers[reflect.TypeFor[section.Choice[T]]()] = c
}

// splitChoice splits a section.Choice into its kind and its struct.
func splitChoice(choice reflect.Value) (kind string, fields reflect.Value) {
	kind = choice.Field(0).String()
	if kind == "" {
		return "", reflect.Value{}
	}
	return kind, choice.Field(1).Elem().Elem()
}

func (d decoder) decodeChoice(n *node, v reflect.Value, path string, c chooser) error {
	rest := n.clone()
	if n.form == scalar {
		rest.expandShorthand()
	}
	if rest.form != mapping {
		return n.place.errorf(path, "want a %s, or keys and values, not %s", c.key, n.form)
	}
	i, err := c.kindOf(rest, path)
	if err != nil {
		return err
	}
	// A key left over from another kind goes, but a mistyped one is still refused.
	rest.entries = slices.DeleteFunc(rest.entries, func(e entry) bool {
		return namesKind(e.key) || (e.stale || e.value.form == null) && !c.takes(i, e.key) && c.anyTakes(e.key)
	})
	for _, e := range rest.entries {
		if !c.takes(i, e.key) && c.anyTakes(e.key) {
			return &Error{e.place, path, c.misplaced(i, e.key)}
		}
	}
	v.Set(c.choose(i))
	_, fields := splitChoice(v)
	return d.decodeStruct(rest, fields, path)
}

// kindOf returns the index of the kind that the section n asks for.
func (c chooser) kindOf(n *node, path string) (int, error) {
	var named *entry
	for _, e := range n.entries {
		if namesKind(e.key) && e.value.form != null {
			if named != nil {
				return 0, e.place.errorf(path, "the %s is given twice", c.key)
			}
			named = &e
		}
	}
	file := slices.Index(c.names, fileKind)
	hasFile := file >= 0 && n.has(fileKind)
	if named == nil && hasFile {
		return file, nil
	}
	if named == nil {
		for _, e := range n.entries {
			if !namesKind(e.key) && !c.anyTakes(e.key) {
				return 0, &Error{e.place, path, unknownKey(e, append([]string{c.key}, c.keys()...))}
			}
		}
		if c.fallback == "" {
			return 0, n.place.errorf(path, "name a %s: one of %q", c.key, c.names)
		}
		return slices.Index(c.names, c.fallback), nil
	}
	name, err := oneOf(c.key, named.value.String(), c.names)
	if err != nil && file >= 0 && filepath.Ext(named.value.text) != "" {
		err = fmt.Errorf("to name a file, write {file: %s}", format.Quote(named.value.text))
	}
	if err != nil {
		return 0, &Error{named.value.place, path, err}
	}
	i := slices.Index(c.names, name)
	if named.stale && hasFile && !c.takes(i, fileKind) {
		return file, nil
	}
	return i, nil
}

// defaults returns the struct of a kind, as it is before any key is read.
func (c chooser) defaults(kind string) reflect.Value {
	_, fields := splitChoice(c.choose(slices.Index(c.names, kind)))
	return fields
}

// misplaced explains a key that only other kinds have.
func (c chooser) misplaced(kind int, key string) error {
	var owners []string
	for i, name := range c.names {
		if c.takes(i, key) && !slices.Contains(owners, name) {
			owners = append(owners, name)
		}
	}
	return fmt.Errorf("the %s %s has no key %q; it belongs to %s", c.key, c.names[kind], key, strings.Join(owners, ", "))
}

func (c chooser) takes(kind int, key string) bool {
	return hasWord(keysOf(c.defaults(c.names[kind])), key)
}

func (c chooser) anyTakes(key string) bool { return hasWord(c.keys(), key) }

// keys lists those of all the kinds.
func (c chooser) keys() (keys []string) {
	for _, name := range c.names {
		keys = append(keys, keysOf(c.defaults(name))...)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}
