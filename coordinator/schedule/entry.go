package schedule

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

const maxFaults = 1000

var (
	errTooMany = fmt.Errorf("a run may have at most %d faults; let each name several agents or links, or use repeat, churn or a trace", maxFaults)
	validName  = regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]*$`)
)

// entry is one fault of the scenario, resolved. Most have one part. One that rolls
// has a part for each turn, and a script one for each thing that it does.
type entry struct {
	Index  int
	Name   string
	choice section.Choice[fault.Fault]
	where  string
	host   *proto.Member // whose absence it stands for, if it was not injected

	parts     []*part
	timetable *timetable
	clock     Clock
	// From and To are its first and last round. It never acts if To is below From.
	From, To int
	placed   [2]int // the same, as its timetable has them
	// Unless it is intermittent, these are its one part with those rounds.
	whole   plan.Fault
	applied fault.Fault
	// amended says that agents hear of it by amendments, since the Program lacks it or has it otherwise.
	amended bool

	// Outages have two sets of timelines, so that looking back does not rewind those that run ahead.
	timelines, hindsight timelines

	// This much is of the round that the schedule has advanced to.
	acting  []*part
	absent  fault.Absence
	next    int          // when absent may change, though the same parts act
	noticed []plan.Fault // what agents are told, if it is amended
}

// spans reports whether a round lies between the fault's first and its last.
func (e *entry) spans(round int) bool { return e.From <= round && round <= e.To }

// at returns the parts that act in a round. The list is read-only.
func (e *entry) at(round int) []*part {
	switch {
	case !e.spans(round):
		return nil
	case e.timetable.intermittent():
		return e.timetable.at(e.clock, round)
	}
	return e.parts
}

// after returns the next round in which other parts may act, or plan.Forever.
func (e *entry) after(round int) int {
	switch {
	case e.To < e.From || round > e.To:
		return plan.Forever
	case round < e.From:
		return e.From
	case e.timetable.intermittent():
		return min(e.timetable.after(e.clock, round)-1, e.To) + 1
	}
	return min(e.To, plan.Forever-1) + 1
}

// place works out the fault's rounds.
func (e *entry) place() error {
	e.From, e.To = e.timetable.span(e.clock)
	e.placed = [2]int{e.From, e.To}
	p := e.parts[0]
	if e.timetable.intermittent() {
		return nil
	}
	// A kind may read its window, as a drift does, or have a span of its own, as a join has.
	applied, err := clone(section.Choice[fault.Fault]{Kind: p.choice.Kind, Value: p.applied})
	if err != nil {
		return err
	}
	w := applied.Value.Common()
	*w = fault.Window{Name: w.Name, FromRound: e.From, Disabled: e.To < e.From}
	if e.To != plan.Forever {
		w.ToRound = e.To
	}
	e.From, e.To = applied.Value.Span()
	e.whole, e.applied = p.during(e.From, e.To), applied.Value
	e.whole.Section, err = applied.Pack(nil)
	return err
}

// twin returns a copy that can be advanced by itself, from any round.
func (e *entry) twin() *entry {
	twin := *e
	twin.acting, twin.absent, twin.next = nil, fault.Absence{}, plan.Forever
	twin.timelines, twin.hindsight = timelines{}, timelines{}
	return &twin
}

// lies reports whether the fault's agents are dishonest, and so left out of what is measured.
func (e *entry) lies() bool { return e.choice.Value.Disturbs() == learn.Lies }

// advance moves to round, and reports whether what is absent may have changed.
func (e *entry) advance(round int) bool {
	before := e.acting
	e.acting = e.at(round)
	if round < e.next && slices.Equal(outagesOf(before), outagesOf(e.acting)) {
		return false
	}
	e.absent, e.next = e.timelines.absent(e.acting, e.From, round)
	return true
}

// is reports whether a fault is of type T, or implements it.
func is[T any](e *entry) bool {
	_, ok := e.choice.Value.(T)
	return ok
}

// resolve checks a fault as the next of the list. It works on a copy, and leaves its rounds to place.
func (s *Schedule) resolve(choice section.Choice[fault.Fault]) (*entry, error) {
	choice, err := clone(choice)
	if err != nil {
		return nil, err
	}
	e := &entry{Index: len(s.entries), choice: choice, clock: s.clock, next: plan.Forever, timelines: timelines{}, hindsight: timelines{}}
	for _, step := range []func(*entry) error{s.nameHosts, validate, s.name, s.divide, s.checkClock} {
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

func validate(e *entry) error {
	if v, ok := e.choice.Value.(section.Validator); ok {
		if err := v.Validate(); err != nil {
			return err
		}
	}
	if w := e.choice.Value.Common(); w.ToRound != 0 && w.ToRound < w.FromRound {
		return section.Errorf("to_round", "the fault would end in round %d, before it starts in round %d", w.ToRound, w.FromRound)
	}
	return nil
}

func (s *Schedule) name(e *entry) error {
	if e.Name = e.choice.Value.Common().Name; e.Name == "" {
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
