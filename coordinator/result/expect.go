package result

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/proto/section"
)

// Verdict is one expectation beside what was measured.
type Verdict struct {
	Figure string `json:"figure"`
	Want   string `json:"want"`
	Got    any    `json:"got"` // nil where the run has no such figure
	Met    bool   `json:"met"`
}

func (v Verdict) String() string {
	got := fmt.Sprint(v.Got)
	if number, ok := v.Got.(float64); ok {
		got = fmt.Sprintf("%.7g", number)
	} else if v.Got == nil {
		got = "not measured"
	}
	return fmt.Sprintf("%s is %s; wanted %s", v.Figure, got, v.Want)
}

// Figures returns every single value of the summary under its dotted key. A fault's
// are there by its place and by its name: faults.list.0.cost_db, and faults.storm.cost_db.
func (s *Summary) Figures() map[string]any {
	var tree any
	if data, err := json.Marshal(s); err != nil || json.Unmarshal(data, &tree) != nil {
		return nil // writing the summary reports it
	}
	figures := map[string]any{}
	flatten(figures, "", tree)
	if s.Faults != nil {
		list := tree.(map[string]any)["faults"].(map[string]any)["list"].([]any)
		for i, effect := range s.Faults.Faults {
			if effect.Name != "list" && effect.Name != "actions" && effect.Name != "notes" { // which have indices below them
				flatten(figures, "faults."+effect.Name+".", list[i])
			}
		}
	}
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

// CheckExpectations refuses one whose figure no summary of the scenario can have.
func CheckExpectations(s *scenario.Scenario) error {
	for _, key := range slices.Sorted(maps.Keys(s.Expect)) {
		err := CheckFigure(key)
		if name, named := FaultIn(key); named && !slices.Contains(s.FaultNames(), name) {
			err = section.Unknown("fault", name, s.FaultNames())
		}
		if err != nil {
			return section.Within("expect", section.Within(key, err))
		}
	}
	return nil
}

// CheckFigure refuses a dotted key that no summary can have.
func CheckFigure(key string) error {
	if name, named := FaultIn(key); named {
		key = "faults.list.0" + strings.TrimPrefix(key, "faults."+name)
	}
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
		t = fields[word]
		if t == nil {
			if len(fields) == 0 {
				return section.Unknown("bound", word, []string{"min", "max", "equals"})
			}
			return section.Unknown("figure", word, slices.Sorted(maps.Keys(fields)))
		}
	}
	return nil
}

// FaultIn returns the name in a key such as faults.storm.cost_db.
func FaultIn(key string) (name string, named bool) {
	words := strings.Split(key, ".")
	if len(words) < 3 || words[0] != "faults" || jsonFields(reflect.TypeFor[schedule.Report]())[words[1]] != nil {
		return "", false
	}
	return strings.Join(words[1:len(words)-1], "."), true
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
