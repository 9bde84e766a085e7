package scenario

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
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

// UnmarshalJSON takes keys dotted or nested, and a bare value for equals.
func (e *Expectations) UnmarshalJSON(data []byte) error {
	var tree map[string]any
	if json.Unmarshal(data, &tree) != nil {
		return errors.New("want figures and their bounds, such as {msd_db: {max: -25}}")
	}
	*e = Expectations{}
	return e.add("", tree)
}

func (e Expectations) add(path string, tree map[string]any) error {
	for _, key := range slices.Sorted(maps.Keys(tree)) {
		value, word, x := tree[key], strings.ToLower(key), e[path]
		number, isNumber := value.(float64)
		switch value := value.(type) {
		case map[string]any:
			if err := e.add(join(path, word), value); err != nil {
				return err
			}
			continue
		case []any, nil:
			return section.Errorf(join(path, key), "want a value, or bounds such as {min: 0, max: 1}")
		}
		switch {
		case word == "min" && isNumber:
			x.Min = &number
		case word == "max" && isNumber:
			x.Max = &number
		case word == "min" || word == "max":
			return section.Errorf(join(path, key), "want a number, not %q", fmt.Sprint(value))
		case word == "equals":
			x.Equals = value
		default:
			e[join(path, word)] = Expectation{Equals: value}
			continue
		}
		e[path] = x
	}
	return nil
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
