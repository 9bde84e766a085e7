package scenario

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/proto/section"
)

const faultsKey = "faults"

// FaultNames lists what the scenario's faults are called.
func (s *Scenario) FaultNames() (names []string) {
	for _, f := range s.Faults {
		names = append(names, cmp.Or(f.Value.Common().Name, fault.DefaultName(f.Kind, names)))
	}
	return names
}

// faultNames is FaultNames for a scenario that is yet to be decoded.
func (n *node) faultNames() (names []string) {
	if !n.has(faultsKey) {
		return nil
	}
	for _, item := range n.child(faultsKey).asList() {
		kind := strings.ToLower(strings.ReplaceAll(cmp.Or(item.child("kind"), item).text, "_", "-"))
		name := cmp.Or(item.child("name"), &node{}).text
		names = append(names, cmp.Or(name, fault.DefaultName(kind, names)))
	}
	return names
}

// putByName is put for an override that finds a fault by its name, as faults.storm.probability
// or faults: {storm: {probability: 0.2}} do. It reports false for any other.
func (n *node) putByName(path []string, e entry, merging bool) (bool, error) {
	if !sameWord(path[0], faultsKey) {
		return false, nil
	}
	names := n.faultNames()
	if len(path) == 1 {
		if !namesOnlyFaults(e.value, names) {
			return false, nil
		}
		for _, inner := range e.value.entries {
			inner.key = join(faultsKey, inner.key)
			if err := n.put(inner, merging); err != nil {
				return true, err
			}
		}
		return true, nil
	}
	if _, err := strconv.Atoi(path[1]); err == nil || names == nil {
		return false, nil
	}
	// A fault that is written without brackets has its keys straight below faults.
	ownKey := n.child(faultsKey).form != list && len(path) == 2
	i, rest, found := findFault(names, path[1:])
	switch {
	case ownKey && (!found || e.value.form == scalar):
		return false, nil
	case !found:
		return true, &Error{e.place, faultsKey, section.Unknown("fault", path[1], names)}
	case len(rest) == 0 && e.value.form == null:
		// To take it out of the list could rename the others, and so change their draws.
		rest = []string{"disabled"}
		e.value = &node{place: e.place, form: scalar, text: "true"}
	}
	e.key = strings.Join(append([]string{faultsKey, strconv.Itoa(i)}, rest...), ".")
	return true, n.put(e, merging)
}

// namesOnlyFaults tells overrides by name from the keys of one fault that is written without brackets.
func namesOnlyFaults(n *node, names []string) bool {
	for _, e := range n.entries {
		_, _, found := findFault(names, strings.Split(e.key, "."))
		setsKeys := e.value.form == mapping || e.value.form == null || strings.Contains(e.key, ".")
		if !found || !setsKeys {
			return false
		}
	}
	return len(n.entries) > 0
}

// findFault takes the longest name that a path begins with, since names may have dots.
func findFault(names, path []string) (index int, rest []string, found bool) {
	for length := len(path); length > 0; length-- {
		if i := slices.Index(names, strings.Join(path[:length], ".")); i >= 0 {
			return i, path[length:], true
		}
	}
	return 0, nil, false
}
