package scenario

import (
	"reflect"
	"slices"

	"github.com/psimesh/psimesh/agent/codec"
	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/agent/round"
	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/coordinator/weights"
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
func newDecoder(kinds round.Kinds) decoder {
	d := decoder{map[reflect.Type]chooser{}}
	addTable(d, graph.Kinds, "kind", "")
	addTable(d, kinds.Tasks, "kind", "lms")
	addTable(d, subspace.Kinds, "kind", "consensus")
	addTable(d, weights.Kinds, "rule", "metropolis")
	addTable(d, kinds.Strategies, "kind", "atc")
	addTable(d, codec.Kinds, "kind", "")
	addTable(d, fault.Kinds, "kind", "")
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

// parts splits a section.Choice into its kind and its struct.
func parts(choice reflect.Value) (kind string, fields reflect.Value) {
	if kind = choice.Field(0).String(); kind == "" {
		return "", reflect.Value{}
	}
	return kind, choice.Field(1).Elem().Elem()
}

func (d decoder) decodeChoice(n *node, v reflect.Value, path string, c chooser) error {
	rest, named := n.clone(), &node{place: n.place, form: scalar, text: c.fallback}
	if n.form == scalar {
		rest, named = &node{place: n.place, form: mapping}, n
	}
	hasFile, isNamed := rest.child(fileKind) != nil && slices.Contains(c.names, fileKind), n.form == scalar
	for _, key := range []string{"kind", c.key} {
		if i := rest.index(key); i >= 0 {
			if e := rest.entries[i]; !e.stale || !hasFile {
				named, isNamed = e.value, true
			}
			rest.remove(key)
		}
	}
	if hasFile && !isNamed {
		named.text = fileKind
	}
	if named.text == "" {
		return n.place.errorf(path, "name a %s: one of %q", c.key, c.names)
	}
	name, err := oneOf(c.key, named.text, c.names)
	if err != nil {
		return &Error{named.place, path, err}
	}
	v.Set(c.choose(slices.Index(c.names, name)))
	_, fields := parts(v)
	return d.decodeStruct(rest, fields, path)
}
