package result

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/proto/section"
)

// Verdict is one expectation beside what was measured.
type Verdict struct {
	Figure string `json:"figure"`
	Want   string `json:"want"`
	Got    any    `json:"got"` // nil where the run has no such figure
	Met    bool   `json:"met"`
}

// Figures returns every single value of the summary under its dotted key.
func (s *Summary) Figures() map[string]any {
	var tree any
	if data, err := json.Marshal(s); err != nil || json.Unmarshal(data, &tree) != nil {
		return nil // writing the summary reports it
	}
	figures := map[string]any{}
	flatten(figures, "", tree)
	return figures
}

func flatten(figures map[string]any, prefix string, tree any) {
	switch tree := tree.(type) {
	case map[string]any:
		for key, value := range tree {
			flatten(figures, prefix+key+".", value)
		}
	case []any:
		for i, value := range tree {
			flatten(figures, prefix+strconv.Itoa(i)+".", value)
		}
	default:
		figures[strings.TrimSuffix(prefix, ".")] = tree
	}
}

func (s *Summary) judge(expectations scenario.Expectations) []Verdict {
	var verdicts []Verdict
	figures := s.Figures()
	for _, key := range slices.Sorted(maps.Keys(expectations)) {
		x := expectations[key]
		verdicts = append(verdicts, Verdict{Figure: key, Want: x.String(), Got: figures[key], Met: x.Holds(figures[key])})
	}
	return verdicts
}

// Met reports whether every expectation holds.
func (s *Summary) Met() bool {
	return !slices.ContainsFunc(s.Expect, func(v Verdict) bool { return !v.Met })
}

// CheckExpectations refuses one whose figure no summary can have.
func CheckExpectations(expectations scenario.Expectations) error {
	for _, key := range slices.Sorted(maps.Keys(expectations)) {
		if err := CheckFigure(key); err != nil {
			return section.Within("expect", section.Within(key, err))
		}
	}
	return nil
}

// CheckFigure refuses a dotted key that no summary can have.
func CheckFigure(key string) error {
	t := reflect.TypeFor[Summary]()
	for word := range strings.SplitSeq(key, ".") {
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		if t.Kind() == reflect.Map || t.Kind() == reflect.Slice {
			t = t.Elem()
			continue
		}
		fields := jsonFields(t)
		if t = fields[word]; t == nil {
			if len(fields) == 0 {
				return section.Unknown("bound", word, []string{"min", "max", "equals"})
			}
			return section.Unknown("figure", word, slices.Sorted(maps.Keys(fields)))
		}
	}
	return nil
}

func jsonFields(t reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	if t.Kind() == reflect.Struct {
		for _, f := range reflect.VisibleFields(t) {
			if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && name != "-" {
				fields[name] = f.Type
			}
		}
	}
	return fields
}
