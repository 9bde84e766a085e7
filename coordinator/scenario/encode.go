package scenario

import (
	"encoding/json"
	"errors"
	"reflect"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/proto/section"
)

// Encode writes the scenario as YAML, with every default filled in. Each of its
// files is written as rename returns it.
func (s *Scenario) Encode(rename func(section.File) string) ([]byte, error) {
	e := encoder{decoder: s.decoder, rename: rename}
	data, err := yaml.MarshalWithOptions(e.tree(reflect.ValueOf(s)), yaml.IndentSequence(true))
	return data, errors.Join(e.err, err)
}

// EncodeFault writes a fault on one line, as DecodeFault reads it.
func (s *Scenario) EncodeFault(f section.Choice[fault.Fault]) (string, error) {
	e := encoder{decoder: s.decoder, rename: func(f section.File) string { return string(f) }}
	data, err := yaml.MarshalWithOptions(e.tree(reflect.ValueOf(f)), yaml.Flow(true))
	return strings.TrimSpace(string(data)), errors.Join(e.err, err)
}

type encoder struct {
	decoder
	rename func(section.File) string
	err    error
}

// verbatim is JSON, which is also YAML, and keeps every digit and character.
type verbatim []byte

func (v verbatim) MarshalYAML() ([]byte, error) { return v, nil }

func (e *encoder) tree(v reflect.Value) any {
	if chooser, ok := e.choosers[v.Type()]; ok {
		kind, fields := parts(v)
		return append(yaml.MapSlice{{Key: chooser.key, Value: kind}}, e.section(fields)...)
	}
	_, writesItself := v.Interface().(json.Marshaler)
	_, readsItself := reflect.New(v.Type()).Interface().(json.Unmarshaler)
	switch {
	case v.Type() == fileType && v.Len() > 0:
		return e.leaf(e.rename(section.File(v.String())))
	case writesItself || readsItself:
	case v.Kind() == reflect.Pointer && !v.IsNil():
		return e.tree(v.Elem())
	case v.Kind() == reflect.Struct:
		return e.section(v)
	case v.Kind() == reflect.Slice && (v.Type().Elem() == fileType || v.Type().Elem().Kind() == reflect.Struct):
		items := make([]any, v.Len())
		for i := range items {
			items[i] = e.tree(v.Index(i))
		}
		return items
	}
	return e.leaf(v.Interface())
}

func (e *encoder) section(v reflect.Value) yaml.MapSlice {
	pairs := yaml.MapSlice{}
	for _, f := range fieldsOf(v) {
		unset := f.value.IsZero() && (f.optional || f.value.Type() == fileType)
		if _, isChoice := e.choosers[f.value.Type()]; !unset && (!isChoice || !f.value.IsZero()) {
			pairs = append(pairs, yaml.MapItem{Key: f.key, Value: e.tree(f.value)})
		}
	}
	return pairs
}

func (e *encoder) leaf(value any) any {
	data, err := json.Marshal(value)
	e.err = errors.Join(e.err, err)
	if word := plainWord.FindSubmatch(data); word != nil && !keyword.Match(word[1]) {
		return verbatim(word[1])
	}
	return verbatim(data)
}

// A plain word needs no quotes, unless YAML gives it a meaning.
var (
	plainWord = regexp.MustCompile(`^"([a-z][a-z0-9_./-]*)"$`)
	keyword   = regexp.MustCompile(`^(null|true|false)$`)
)
