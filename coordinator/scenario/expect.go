package scenario

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/psimesh/psimesh/proto/section"
)

// Expectations maps dotted keys of the summary to what they must be.
type Expectations map[string]Expectation

// Expectation is a range, or one exact value.
type Expectation struct {
	Min    *float64 `json:"min,omitempty"`
	Max    *float64 `json:"max,omitempty"`
	Equals any      `json:"equals,omitempty"`
}

// read takes keys dotted or nested, and a bare value for equals. Of two
// spellings of one bound the later holds, as an override's must.
func (e *Expectations) read(n *node, path string) error {
	if n.form != mapping {
		return n.place.errorf(path, "want figures and their bounds, such as {msd_db: {max: -25}}")
	}
	*e = Expectations{}
	if err := e.add(n, path, nil); err != nil {
		return err
	}
	for _, figure := range slices.Sorted(maps.Keys(*e)) {
		if x := (*e)[figure]; x.Min != nil && x.Max != nil && *x.Min > *x.Max {
			return locate(n, path, section.Errorf(figure, "nothing is at least %v and at most %v", *x.Min, *x.Max))
		}
	}
	return nil
}

func (e Expectations) add(n *node, key string, words []string) error {
	figure, path := strings.Join(words, "."), strings.Join(append([]string{key}, words...), ".")
	switch {
	case n.form == list || n.form == mapping && len(n.entries) == 0 && figure != "":
		return n.place.errorf(path, "want a value, or bounds such as {min: 0, max: 1}")
	case n.form == mapping:
		for _, inner := range n.entries {
			if inner.implied {
				continue // bounds have replaced a bare value
			}
			if err := e.add(inner.value, key, slices.Concat(words, strings.Split(inner.key, "."))); err != nil {
				return err
			}
		}
		return nil
	}
	bound := strings.ToLower(words[len(words)-1])
	if bound == "min" || bound == "max" || bound == "equals" {
		figure = strings.Join(words[:len(words)-1], ".")
	} else {
		bound = "equals"
		delete(e, figure)
	}
	if figure == "" {
		return n.place.errorf(path, "name the figure that this bounds, as in {msd_db: {max: -25}}")
	}
	x := e[figure]
	x.remove(bound)
	value := reflect.ValueOf(&x).Elem()
	if err := (decoder{}).decodeStruct(&node{form: mapping, entries: []entry{{key: bound, value: n}}}, value, join(key, figure)); err != nil {
		return err
	}
	if x == (Expectation{}) {
		delete(e, figure)
	} else {
		e[figure] = x
	}
	return nil
}

// remove clears a bound, so that one given no value is lifted.
func (x *Expectation) remove(bound string) {
	switch bound {
	case "min":
		x.Min = nil
	case "max":
		x.Max = nil
	default:
		x.Equals = nil
	}
}

// Holds reports whether a value read from JSON meets the expectation. A missing one does not.
func (x Expectation) Holds(value any) bool {
	if x.Equals != nil && value != x.Equals {
		return false
	}
	number, isNumber := value.(float64)
	return (x.Min == nil || isNumber && number >= *x.Min) && (x.Max == nil || isNumber && number <= *x.Max)
}

func (x Expectation) String() string {
	var parts []string
	if x.Equals != nil {
		parts = append(parts, fmt.Sprintf("= %v", x.Equals))
	}
	if x.Min != nil {
		parts = append(parts, fmt.Sprintf("≥ %v", *x.Min))
	}
	if x.Max != nil {
		parts = append(parts, fmt.Sprintf("≤ %v", *x.Max))
	}
	return strings.Join(parts, " and ")
}
