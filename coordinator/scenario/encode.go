package scenario

import (
	"encoding/json"
	"errors"
	"reflect"
	"regexp"
	"strings"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/proto/section"
)

// Encode writes the scenario as YAML, with every default filled in. Each of its
// files is written as rename returns it. Reading the text gives the same scenario.
func (s *Scenario) Encode(rename func(section.File) string) ([]byte, error) {
	e := encoder{decoder: s.decoder, rename: rename}
	var text strings.Builder
	writeBlock(&text, e.section(reflect.ValueOf(s).Elem(), reflect.ValueOf(Scenario{})), "")
	return []byte(text.String()), e.err
}

// EncodeFault writes a fault on one line, as DecodeFault reads it.
func (s *Scenario) EncodeFault(f section.Choice[fault.Fault]) (string, error) {
	e := encoder{decoder: s.decoder, rename: func(f section.File) string { return string(f) }}
	text := e.tree(reflect.ValueOf(f), reflect.Value{}).String()
	return text, e.err
}

// encoder makes nodes whose scalars are YAML text.
type encoder struct {
	decoder
	rename func(section.File) string
	err    error
}

// tree converts v, whose value would be usual if its key were left out.
func (e *encoder) tree(v, usual reflect.Value) *node {
	if chooser, ok := e.choosers[v.Type()]; ok {
		kind, fields := splitChoice(v)
		n := e.section(fields, chooser.defaults(kind))
		n.entries = append([]entry{{key: chooser.key, value: e.leaf(kind)}}, n.entries...)
		return n
	}
	_, writesItself := v.Interface().(json.Marshaler)
	switch {
	case v.Type() == fileType && v.Len() > 0:
		return e.leaf(e.rename(section.File(v.String())))
	case writesItself || readsItself(v.Type()):
	case v.Kind() == reflect.Pointer && !v.IsNil():
		return e.tree(v.Elem(), newSection(v.Type().Elem()).Elem())
	case v.Kind() == reflect.Struct:
		return e.section(v, usual)
	case v.Kind() == reflect.Slice && !v.IsNil():
		n := &node{form: list}
		for i := range v.Len() {
			n.items = append(n.items, e.tree(v.Index(i), reflect.Zero(v.Type().Elem())))
		}
		return n
	}
	return e.leaf(v.Interface())
}

// section leaves out a key that is not set, unless its default would then set it.
func (e *encoder) section(v, usual reflect.Value) *node {
	n, defaults := &node{form: mapping}, fieldsOf(usual)
	for i, f := range fieldsOf(v) {
		if f.other.IsValid() && !f.other.IsZero() {
			f.value = f.other
			defaults[i].value = defaults[i].other
		}
		_, isChoice := e.choosers[f.value.Type()]
		mayBeUnset := f.optional || isChoice || f.value.Type() == fileType
		if !mayBeUnset || !f.value.IsZero() || !defaults[i].value.IsZero() {
			n.entries = append(n.entries, entry{key: f.key, value: e.tree(f.value, defaults[i].value)})
		}
	}
	return n
}

// leaf writes JSON, which is also YAML, and keeps every digit and character.
func (e *encoder) leaf(value any) *node {
	data, err := json.Marshal(value)
	e.err = errors.Join(e.err, err)
	if word := plainWord.FindSubmatch(data); word != nil && !keyword.Match(word[1]) {
		data = word[1]
	}
	return &node{form: scalar, text: string(data)}
}

// A plain word needs no quotes, unless YAML gives it a meaning.
var (
	plainWord = regexp.MustCompile(`^"([a-z][a-z0-9_./-]*)"$`)
	keyword   = regexp.MustCompile(`^(null|true|false|yes|no|on|off|y|n)$`)
)

// writeBlock gives each key a line, and each section in a list too.
func writeBlock(text *strings.Builder, n *node, indent string) {
	for _, e := range n.entries {
		text.WriteString(indent + e.key + ":")
		switch v := e.value; {
		case len(v.entries) > 0:
			text.WriteString("\n")
			writeBlock(text, v, indent+"  ")
		case len(v.items) > 0 && v.items[0].form == mapping:
			text.WriteString("\n")
			for _, item := range v.items {
				text.WriteString(indent + "  - " + item.String() + "\n")
			}
		default:
			text.WriteString(" " + v.String() + "\n")
		}
	}
}
