package scenario

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/psimesh/psimesh/proto/section"
)

// field is one key of a section.
type field struct {
	key      string
	optional bool // its zero value means "not set"
	tag      reflect.StructTag
	value    reflect.Value
	depth    int           // of embedding
	other    reflect.Value // holds the key's second form, if it has one
}

// fieldsOf lists a struct's keys, with those of embedded structs among them.
func fieldsOf(v reflect.Value) []field {
	var fields []field
	for _, f := range reflect.VisibleFields(v.Type()) {
		key, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		if f.Anonymous || !f.IsExported() || key == "-" || f.Tag.Get("scenario") == "-" {
			continue
		}
		if key == "" {
			key = strings.ToLower(f.Name)
		}
		found := field{key: key, depth: len(f.Index), optional: strings.HasPrefix(options, "omit"), tag: f.Tag, value: v.FieldByIndex(f.Index)}
		if other := f.Tag.Get("or"); other != "" {
			found.other = v.FieldByIndex(f.Index[:len(f.Index)-1])
			found.other = reflect.Indirect(found.other).FieldByName(other)
		}
		// A kind's own key hides one that it embeds, as in encoding/json.
		switch i := slices.IndexFunc(fields, func(earlier field) bool { return earlier.key == key }); {
		case i < 0:
			fields = append(fields, found)
		case found.depth < fields[i].depth:
			fields[i] = found
		}
	}
	return fields
}

func keysOf(v reflect.Value) (keys []string) {
	for _, f := range fieldsOf(v) {
		keys = append(keys, f.key)
	}
	return keys
}

func join(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}

type decoder struct {
	choosers map[reflect.Type]chooser
	groups   section.Groups
}

// decode sets v from n. A key that is given no value keeps its default.
func (d decoder) decode(n *node, v reflect.Value, path string, tag reflect.StructTag) error {
	if n.form == null {
		return nil
	}
	if err := d.decodeValue(n, v, path, tag); err != nil {
		return err
	}
	return d.expandGroups(n, v, path)
}

func (d decoder) decodeValue(n *node, v reflect.Value, path string, tag reflect.StructTag) error {
	if _, ok := v.Addr().Interface().(section.Grouped); ok {
		return d.decodeGrouped(n, v, path, tag)
	}
	if raw, ok := v.Addr().Interface().(**node); ok {
		*raw = n
		return nil
	}
	if chooser, ok := d.choosers[v.Type()]; ok {
		return d.decodeChoice(n, v, path, chooser)
	}
	if reader, ok := v.Addr().Interface().(nodeReader); ok {
		return reader.read(n, path)
	}
	if readsItself(v.Type()) || v.Kind() == reflect.Interface {
		return decodeAsJSON(n, v, path, tag)
	}
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			v.Set(newSection(v.Type().Elem()))
		}
		return d.decode(n, v.Elem(), path, tag)
	case reflect.Struct:
		return d.decodeStruct(n, v, path)
	case reflect.Map:
		return d.decodeMap(n, v, path, tag)
	case reflect.Slice, reflect.Array:
		return d.decodeList(n, v, path, tag)
	}
	if err := decodeScalar(n, v, tag); err != nil {
		return &Error{n.place, path, err}
	}
	return nil
}

// nodeReader is a type of this package that needs its text as it was typed.
type nodeReader interface {
	read(n *node, path string) error
}

func readsItself(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]())
}

// newSection returns a pointer to a new value of t, with its defaults.
func newSection(t reflect.Type) reflect.Value {
	if t == reflect.TypeFor[Observer]() {
		return reflect.ValueOf(new(DefaultObserver()))
	}
	return reflect.New(t)
}

// isSection reports whether values of t are read key by key.
func (d decoder) isSection(t reflect.Type) bool {
	_, isChoice := d.choosers[t]
	return t.Kind() == reflect.Struct && !isChoice && !readsItself(t) && !reflect.PointerTo(t).Implements(reflect.TypeFor[nodeReader]())
}

func decodeAsJSON(n *node, v reflect.Value, path string, tag reflect.StructTag) error {
	data, err := json.Marshal(n.plain())
	if _, ok := errors.AsType[*json.UnsupportedValueError](err); ok {
		return n.place.errorf(path, "want finite numbers, since JSON has no others; 1e308 may do for infinity")
	}
	if err == nil {
		err = json.Unmarshal(data, v.Addr().Interface())
	}
	for _, item := range n.asList() {
		number, notNumber := strconv.ParseFloat(item.text, 64)
		switch {
		case item.form == null && v.Kind() != reflect.Interface:
			return item.place.errorf(path, "this entry is empty") // encoding/json would read it as 0
		case notNumber != nil:
		case err == nil:
			err = checkBounds(number, tag)
		case item.quoted:
			return item.place.errorf(path, "%w; write numbers without quotes", err)
		}
	}
	if err != nil {
		return locate(n, path, err)
	}
	return nil
}

func (d decoder) decodeStruct(n *node, v reflect.Value, path string) error {
	fields := fieldsOf(v)
	if n.form == scalar && hasWord(keysOf(v), "kind") {
		n = n.clone()
		n.expandShorthand()
	}
	if n.form != mapping {
		return n.place.errorf(path, "want keys and values, not %s; the keys are %q", n.form, keysOf(v))
	}
	for i, e := range n.entries {
		f := slices.IndexFunc(fields, func(f field) bool { return sameWord(f.key, e.key) })
		switch {
		case f < 0 && v.Type() == reflect.TypeFor[Scenario]():
			return &Error{e.place, path, unknownKey(e, append(keysOf(v), comparisonKeys...))}
		case f < 0:
			return &Error{e.place, path, unknownKey(e, keysOf(v))}
		case n.index(e.key) != i:
			return e.place.errorf(path, "the key %s is given twice", fields[f].key)
		}
		if err := d.decode(e.value, fields[f].formFor(e.value), join(path, fields[f].key), fields[f].tag); err != nil {
			return err
		}
	}
	for _, f := range fields {
		switch {
		case n.has(f.key):
		case f.tag.Get("required") == "true":
			return n.place.errorf(path, "the key %s is missing: %s", f.key, f.tag.Get("doc"))
		case d.isSection(f.value.Type()) && !f.optional:
			// A section that is left out is held to the same rules as an empty one.
			if err := d.decodeStruct(&node{place: n.place, form: mapping}, f.value, join(path, f.key)); err != nil {
				return err
			}
		}
	}
	if locator, ok := v.Addr().Interface().(section.Locator); ok {
		if err := locator.Locate(n.findFile); err != nil {
			return locate(n, path, err)
		}
	}
	if validator, ok := v.Addr().Interface().(section.Validator); ok {
		if err := validator.Validate(); err != nil {
			return locate(n, path, err)
		}
	}
	return nil
}

func (d decoder) decodeMap(n *node, v reflect.Value, path string, tag reflect.StructTag) error {
	if n.form != mapping {
		return n.place.errorf(path, "want keys and values, not %s", n.form)
	}
	v.Set(reflect.MakeMap(v.Type()))
	for _, e := range n.entries {
		value := reflect.New(v.Type().Elem()).Elem()
		if e.implied {
			return e.place.errorf(path, "want keys and values, not %s", scalar)
		}
		if err := d.decode(e.value, value, join(path, e.key), tag); err != nil {
			return err
		}
		v.SetMapIndex(reflect.ValueOf(e.key).Convert(v.Type().Key()), value)
	}
	return nil
}

func (d decoder) decodeList(n *node, v reflect.Value, path string, tag reflect.StructTag) error {
	items := n.asList()
	if v.Kind() == reflect.Slice {
		v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	} else if len(items) != v.Len() {
		return n.place.errorf(path, "want a list of %d, not of %d", v.Len(), len(items))
	}
	for i, item := range items {
		itemPath := join(path, strconv.Itoa(i))
		if item.form == null {
			return item.place.errorf(itemPath, "this entry is empty")
		}
		if err := d.decode(item, v.Index(i), itemPath, tag); err != nil {
			return err
		}
	}
	return nil
}
