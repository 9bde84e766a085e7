package scenario

import (
	"reflect"
	"slices"
	"strings"

	"github.com/psimesh/psimesh/proto/section"
)

// readGroups reads the groups before all else, since other sections name them.
func (d *decoder) readGroups(root *node) error {
	var groups section.Groups
	if n := root.child("groups"); n != nil {
		if err := d.decode(n, reflect.ValueOf(&groups).Elem(), "groups", ""); err != nil {
			return err
		}
	}
	d.groups = groups
	return nil
}

// expandGroups replaces groups and runs of numbers in v, if that is a list of agents.
func (d decoder) expandGroups(n *node, v reflect.Value, path string) (err error) {
	names, ok := v.Addr().Interface().(*[]section.Name)
	if taps, isTaps := v.Addr().Interface().(*Taps); isTaps {
		names, ok = &taps.Names, true
	}
	keys := strings.Split(path, ".")
	if !ok || keys[0] == "task" || slices.Contains(keys, "links") { // those name columns, and pairs
		return nil
	}
	groups := d.groups
	if keys[0] == "groups" {
		groups = nil
	}
	if *names, err = groups.Expand(*names); err != nil {
		return &Error{n.place, path, err}
	}
	if v.Type() == reflect.TypeFor[Taps]() && len(*names) == 1 {
		return n.place.errorf(path, tooFewTaps)
	}
	return nil
}

// decodeGrouped reads a value that may be given for each agent or group.
func (d decoder) decodeGrouped(n *node, v reflect.Value, path string, tag reflect.StructTag) error {
	v.Addr().Interface().(section.Grouped).UseGroups(d.groups)
	n = n.clone()
	for i, e := range n.entries {
		if e.implied { // a case has laid a mapping over one value
			n.entries[i].key = "default"
		}
	}
	if err := decodeAsJSON(n, v, path, tag); err != nil {
		return err
	}
	for _, e := range n.entries {
		if err := checkItems(e.value, join(path, e.key), tag); err != nil {
			return err
		}
	}
	return nil
}

// checkItems holds the numbers of a value or a list to their bounds.
func checkItems(n *node, path string, tag reflect.StructTag) error {
	var anything any
	return decodeAsJSON(n, reflect.ValueOf(&anything).Elem(), path, tag)
}

// formFor returns the field that n goes to: the key's own, or the one that its
// `or` tag names where n has a form that the first cannot hold.
func (f field) formFor(n *node) reflect.Value {
	if f.other.IsValid() && (n.form == mapping || n.form == list && f.value.Kind() != reflect.Slice) {
		return f.other
	}
	return f.value
}
