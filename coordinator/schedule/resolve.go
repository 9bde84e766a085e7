package schedule

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// resolve checks a fault as the next of the list. It works on a copy, and leaves its rounds to place.
func (s *Schedule) resolve(choice section.Choice[fault.Fault]) (*entry, error) {
	choice, err := clone(choice)
	if err != nil {
		return nil, err
	}
	e := &entry{Index: len(s.entries), choice: choice, clock: s.clock, next: plan.Forever, timelines: timelines{}, queryTimelines: timelines{}}
	for _, step := range []func(*entry) error{s.nameHosts, validate, s.assignName, s.makeParts, s.checkClock} {
		if err := step(e); err != nil {
			return nil, err
		}
	}
	e.amended = e.timetable.intermittent() || e.timetable.needsClock()
	e.where = s.describe(e.parts)
	return e, nil
}

func (s *Schedule) checkClock(e *entry) error {
	if s.clock != nil || s.setting.NewStopwatch != nil || !e.timetable.needsClock() {
		return nil
	}
	key := "file"
	if w := e.choice.Value.Common(); e.timetable.notBefore > 0 {
		key = "from"
	} else if e.timetable.notAfter < never {
		key = "to"
	} else if w.For != nil {
		key = "for"
	}
	return section.Errorf(key, "a time needs a pace, such as pace: 20ms, or clock: simulated; without them, count in rounds")
}

// clone copies a fault by way of its keys, as hosts and stored scenarios get it.
func clone(choice section.Choice[fault.Fault]) (section.Choice[fault.Fault], error) {
	fields := reflect.ValueOf(choice.Value).Elem()
	if key := emptyList(fields); key != "" {
		return choice, section.Errorf(key, "the list is empty; name some %s, or leave the key out", key)
	}
	data, err := json.Marshal(choice.Value)
	if err != nil {
		return choice, err
	}
	choice.Value = reflect.New(fields.Type()).Interface().(fault.Fault)
	return choice, json.Unmarshal(data, choice.Value)
}

// emptyList returns the key of a list that is given but empty. Once stored it
// would read as not given, which means all.
func emptyList(fields reflect.Value) string {
	for _, field := range reflect.VisibleFields(fields.Type()) {
		value := fields.FieldByIndex(field.Index)
		if value.Kind() == reflect.Slice && !value.IsNil() && value.Len() == 0 {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			return key
		}
	}
	return ""
}

func validateKeys(f fault.Fault) error {
	if v, ok := f.(section.Validator); ok {
		return v.Validate()
	}
	return nil
}

func validate(e *entry) error {
	if err := validateKeys(e.choice.Value); err != nil {
		return err
	}
	if w := e.choice.Value.Common(); w.ToRound != 0 && w.ToRound < w.FromRound {
		return section.Errorf("to_round", "the fault would end in round %d, before it starts in round %d", w.ToRound, w.FromRound)
	}
	return nil
}

func (s *Schedule) assignName(e *entry) error {
	e.Name = e.choice.Value.Common().Name
	if e.Name == "" {
		e.Name = fault.DefaultName(e.choice.Kind, s.faultNames())
	}
	switch {
	case !validName.MatchString(e.Name) || utf8.RuneCountInString(e.Name) > 64:
		return section.Errorf("name", "want up to 64 letters, digits, dots, dashes and underscores, such as storm-1")
	case s.named(e.Name) != nil:
		return section.Errorf("name", "an earlier fault is already called %q; choose another name", e.Name)
	}
	return nil
}

func (s *Schedule) named(name string) *entry {
	if i := slices.IndexFunc(s.entries, func(e *entry) bool { return e.Name == name }); i >= 0 {
		return s.entries[i]
	}
	return nil
}

func (s *Schedule) faultNames() (names []string) {
	for _, e := range s.entries {
		names = append(names, e.Name)
	}
	return names
}
