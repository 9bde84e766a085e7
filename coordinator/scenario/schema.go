package scenario

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/psimesh/psimesh/agent"
	"github.com/psimesh/psimesh/proto/section"
)

type schema = map[string]any

// Schema returns a JSON Schema of scenarios with these kinds. It follows the same
// structs and tags as the decoder, and holds keys to the spelling of the reference.
func Schema(kinds agent.Kinds) ([]byte, error) {
	s, err := defaults(kinds)
	if err != nil {
		return nil, err
	}
	root := func(complete bool) schema {
		b := schemaBuilder{decoder: s.decoder, complete: complete}
		return b.object(slices.Concat(fieldsOf(reflect.ValueOf(s).Elem()), fieldsOf(reflect.ValueOf(comparison{Repeats: 1}))))
	}
	return json.MarshalIndent(schema{
		"$schema": "http://json-schema.org/draft-07/schema#",
		"title":   "psimesh scenario",
		"type":    "object",
		// Cases and sweeps may supply the keys that are required.
		"if":   schema{"anyOf": []schema{{"required": []string{"cases"}}, {"required": []string{"sweep"}}}},
		"then": root(false),
		"else": root(true),
	}, "", " ")
}

type schemaBuilder struct {
	decoder
	complete bool // whether required keys must be there
	open     []reflect.Type
}

func (b schemaBuilder) object(fields []field) schema {
	properties := schema{}
	var required []string
	for _, f := range fields {
		// A key with no value keeps its default.
		forms := []schema{b.value(f.value, f.tag), {"type": "null"}}
		if f.other.IsValid() {
			forms = append(forms, schema{"type": []string{"array", "object"}})
		}
		property := schema{"description": f.tag.Get("doc"), "anyOf": forms}
		if kind := f.value.Kind(); !f.value.IsZero() && (kind <= reflect.Float64 || kind == reflect.String) {
			property["default"] = f.value.Interface()
		}
		properties[f.key] = property
		if b.complete && f.tag.Get("required") == "true" {
			required = append(required, f.key)
		}
	}
	object := schema{"type": "object", "properties": properties, "additionalProperties": false}
	if required != nil {
		object["required"] = required
	}
	return object
}

// ownForms describes types that read themselves, by name. Any other such type may be written in any way.
var ownForms = map[string]schema{
	"Range":             {"type": []string{"number", "array"}, "items": schema{"type": "number"}, "minItems": 2, "maxItems": 2},
	"Duration":          {"anyOf": []schema{{"type": "string", "pattern": `^(([0-9]*\.)?[0-9]+(ns|us|µs|ms|s|m|h))+$`}, {"const": "0"}}},
	"Length":            {"anyOf": []schema{{"type": "string", "pattern": `^(([0-9]*\.)?[0-9]+ ?(ns|us|µs|ms|s|sec|m|min|h) ?)+$`}, {"type": "integer", "minimum": 0}}},
	"Rounds":            {"anyOf": []schema{{"type": "integer", "minimum": 1}, {"const": "forever"}}},
	"Batch":             {"anyOf": []schema{{"type": "integer", "minimum": 1}, {"const": "all"}}},
	"Sizes":             {"type": []string{"integer", "array"}, "minimum": 1, "items": schema{"type": "integer", "minimum": 1}},
	"PerAgent[float64]": {"type": []string{"number", "array", "object"}, "items": schema{"type": "number"}, "minItems": 2, "maxItems": 2},
	"node":              {"type": "object"},
}

// value describes v, whose value is its default.
func (b schemaBuilder) value(v reflect.Value, tag reflect.StructTag) schema {
	t := v.Type()
	if c, ok := b.choosers[t]; ok {
		return b.choice(c)
	}
	if form, ok := ownForms[t.Name()]; ok && strings.HasPrefix(t.PkgPath(), modulePath) {
		return form
	}
	if readsItself(t) || reflect.PointerTo(t).Implements(reflect.TypeFor[nodeReader]()) || slices.Contains(b.open, t) {
		return schema{}
	}
	switch t.Kind() {
	case reflect.Interface:
		return schema{}
	case reflect.Pointer:
		return b.value(newSection(t.Elem()).Elem(), tag)
	case reflect.Struct:
		b.open = append(slices.Clip(b.open), t)
		return b.section(fieldsOf(v))
	case reflect.Map:
		return schema{"type": "object", "additionalProperties": b.value(newSection(t.Elem()).Elem(), tag)}
	case reflect.Slice, reflect.Array:
		item := b.value(newSection(t.Elem()).Elem(), tag)
		return schema{"anyOf": []schema{{"type": "array", "items": item}, item}} // one entry needs no brackets
	}
	return scalarSchema(v, tag)
}

var modulePath = strings.TrimSuffix(reflect.TypeFor[section.File]().PkgPath(), "proto/section")

// section lets one that has a key kind be written as just its value.
func (b schemaBuilder) section(fields []field) schema {
	if i := slices.IndexFunc(fields, func(f field) bool { return f.key == "kind" }); i >= 0 {
		return schema{"anyOf": []schema{b.object(fields), b.value(fields[i].value, fields[i].tag)}}
	}
	return b.object(fields)
}

func scalarSchema(v reflect.Value, tag reflect.StructTag) schema {
	switch {
	case tag.Get("enum") != "":
		return schema{"enum": strings.Split(tag.Get("enum"), ",")}
	case v.Kind() == reflect.String:
		return schema{"type": []string{"string", "number", "boolean"}} // a name needs no quotes
	case v.Kind() == reflect.Bool:
		return schema{"enum": []any{true, false, "yes", "no", "on", "off"}}
	}
	number := schema{"type": "integer"}
	if v.CanFloat() {
		number["type"] = "number"
	} else if v.CanUint() {
		number["minimum"] = 0
	}
	for name, keyword := range map[string]string{"min": "minimum", "above": "exclusiveMinimum", "max": "maximum"} {
		if bound, err := strconv.ParseFloat(tag.Get(name), 64); err == nil {
			number[keyword] = bound
		}
	}
	return number
}

// choice is a kind's name, or a section whose keys depend on the kind that it names.
func (b schemaBuilder) choice(c chooser) schema {
	var names, rules []schema
	kindKeys := []string{"kind", "rule"}
	named := func(is schema) schema {
		var either []schema
		for _, key := range kindKeys {
			either = append(either, schema{"required": []string{key}, "properties": schema{key: is}})
		}
		return schema{"anyOf": either}
	}
	for i, name := range c.names {
		names = append(names, schema{"const": name, "description": c.docs[i]})
		keys := b.object(fieldsOf(c.defaults(name)))
		maps.Copy(keys["properties"].(schema), schema{"kind": schema{}, "rule": schema{}})
		chosen := named(schema{"const": name})
		// Without a name, a key file chooses that kind, and otherwise the fallback holds.
		hasFile := schema{"required": []string{fileKind}}
		switch unnamed := (schema{"not": named(schema{})}); {
		case name == fileKind:
			chosen = schema{"anyOf": []schema{chosen, {"allOf": []schema{unnamed, hasFile}}}}
		case name == c.fallback && slices.Contains(c.names, fileKind):
			chosen = schema{"anyOf": []schema{chosen, {"allOf": []schema{unnamed, {"not": hasFile}}}}}
		case name == c.fallback && b.complete:
			chosen = schema{"anyOf": []schema{chosen, unnamed}}
		}
		rules = append(rules, schema{"if": chosen, "then": keys})
	}
	name := schema{"anyOf": names}
	if c.fallback == "" && b.complete {
		rules = append(rules, schema{"anyOf": []schema{named(schema{}), {"required": []string{fileKind}}}})
	}
	return schema{"anyOf": []schema{name, {"type": "object", "properties": schema{"kind": name, "rule": name}, "allOf": rules}}}
}
