package schedule

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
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

const (
	maxFaults = 1000
	// maxQueueBytes bounds the frames that one delay keeps on their way.
	maxQueueBytes = 4 << 30
)

var (
	errTooMany = fmt.Errorf("a run may have at most %d faults; let each name several agents or links, or use churn", maxFaults)
	validName  = regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]*$`)
)

// entry is one fault, resolved.
type entry struct {
	plan.Fault
	choice  section.Choice[fault.Fault]
	applied fault.Fault // as hosts have it
	network fault.Network
	where   string
	live    bool          // added or ended since the run began
	host    *proto.Member // whose absence it stands for, if it was not injected

	// An outage has two timelines, so that looking back does not rewind the one
	// that runs ahead.
	timeline, hindsight fault.Timeline
	absent              fault.Absence
	next                int // when absent may change
}

func (e *entry) acts(round int) bool { return e.From <= round && round <= e.To }

// lies reports whether the fault's agents are dishonest, and so left out of what is measured.
func (e *entry) lies() bool { return e.choice.Value.Disturbs() == learn.Lies }

// advance moves an outage to round, and reports whether it may have changed.
func (e *entry) advance(round int) bool {
	switch {
	case e.timeline == nil:
	case e.acts(round) && (round == e.From || round >= e.next):
		e.absent, e.next = e.timeline(round)
		return true
	case e.acts(round-1) && !e.acts(round):
		e.absent = fault.Absence{}
		return true
	}
	return false
}

// is reports whether a fault is of type T, or implements it.
func is[T any](e *entry) bool {
	_, ok := e.choice.Value.(T)
	return ok
}

// resolve checks a fault as the next of the list. It works on a copy.
func (s *Schedule) resolve(choice section.Choice[fault.Fault]) (*entry, error) {
	choice, err := clone(choice)
	if err != nil {
		return nil, err
	}
	e := &entry{choice: choice, next: plan.Forever, Fault: plan.Fault{Index: len(s.entries)}}
	e.From, e.To = choice.Value.Span()
	for _, step := range []func(*entry) error{validate, s.name, s.scope, s.direct, s.pack, s.fits} {
		if err := step(e); err != nil {
			return nil, err
		}
	}
	if outage, ok := choice.Value.(fault.Outage); ok {
		if e.timeline, err = outage.Timeline(e.network); err != nil {
			return nil, err
		}
		if e.hindsight, err = outage.Timeline(e.network); err != nil {
			return nil, err
		}
		if s.setting.Coping.Repair == fault.Off {
			e.Links = true // so that every agent keeps the ψ that it may have to hold
		}
	}
	e.where = s.where(e)
	return e, nil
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
		e.Name = e.choice.Kind
		for n := 2; s.named(e.Name) != nil; n++ {
			e.Name = fmt.Sprintf("%s-%d", e.choice.Kind, n)
		}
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

// direct says where agents apply the fault. Outages are the coordinator's to apply.
func (s *Schedule) direct(e *entry) error {
	g, scope := s.setting.Graph, e.network.Scope
	switch {
	case is[fault.Outage](e):
	case is[fault.Drifter](e):
		return s.directDrift(e)
	case is[fault.OnLinks](e):
		if e.Links = len(scope.Links) == s.directedLinks(); !e.Links {
			e.Targets = targets(g.Agents(), nil, scope.Links)
		}
	default:
		heard := is[fault.Passer](e) || is[fault.Staller](e) // whether neighbours must look out
		if len(scope.Agents) == g.Agents() {
			e.Self, e.Links = true, heard
			break
		}
		var links []fault.Link
		if heard {
			links = s.linksOf(scope.Agents, fault.DirectionOut)
		}
		e.Targets = targets(g.Agents(), scope.Agents, links)
	}
	return nil
}

// targets groups by agent some agents and some links, which are in the graph's order.
func targets(agents int, selves []int, links []fault.Link) []plan.Target {
	all := make([]plan.Target, agents)
	for k := range all {
		all[k].Agent = k
	}
	for _, k := range selves {
		all[k].Self = true
	}
	for _, link := range links {
		all[link.To].Senders = append(all[link.To].Senders, link.From)
	}
	return slices.Clone(slices.DeleteFunc(all, func(t plan.Target) bool { return !t.Self && t.Senders == nil }))
}

// directDrift gives each agent its rows of √N·U, so that a unit vector moves the
// targets by 1 in root mean square.
func (s *Schedule) directDrift(e *entry) error {
	u := s.setting.Subspace
	if u == nil || u.Rank() == 0 {
		return section.Within("kind", errors.New("this task has no target that could drift"))
	}
	if e.Self = u.IsConsensus(); e.Self {
		return nil
	}
	u, err := u.Full()
	if err != nil {
		return section.Within("kind", err)
	}
	scale := math.Sqrt(float64(len(u.Dims)))
	for k, rows := range rowsOf(u) {
		basis := make([][]float64, len(rows))
		for i, row := range rows {
			for _, v := range row {
				basis[i] = append(basis[i], scale*v)
			}
		}
		e.Targets = append(e.Targets, plan.Target{Agent: k, Self: true, Basis: basis})
	}
	return nil
}

// fits refuses a delay whose frames would not fit in memory.
func (s *Schedule) fits(e *entry) error {
	delay, ok := e.applied.(fault.Delayer)
	if !ok {
		return nil
	}
	numbers := 0.0
	for _, link := range e.network.Scope.Links {
		for _, width := range s.setting.Strategy.Widths(s.setting.Weights.Dims[link.From]) {
			numbers += float64(width)
		}
	}
	frames := min(delay.Longest(), float64(min(e.To, s.lastRound())-e.From+1))
	if bytes := 8 * numbers * frames * float64(learn.Exchanges(s.setting.Strategy)) * float64(s.setting.Trials); bytes > maxQueueBytes {
		return section.Errorf("rounds", "the frames on their way would take %.1f GiB, past the limit of %d GiB; use a shorter delay, fewer links or fewer trials",
			bytes/(1<<30), maxQueueBytes>>30)
	}
	return nil
}

// pack readies the section for hosts, which need no names and count in rounds.
func (s *Schedule) pack(e *entry) error {
	bare, err := clone(e.choice)
	if err != nil {
		return err
	}
	if f, ok := bare.Value.(fault.OnLinks); ok {
		*f.ChosenLinks() = fault.LinkScope{}
	}
	if f, ok := bare.Value.(fault.OnAgents); ok {
		*f.ChosenAgents() = fault.AgentScope{}
	}
	if timed, ok := bare.Value.(fault.Timed); ok {
		if err := timed.Clock(s.setting.Pace, s.setting.Deadline); err != nil {
			return err
		}
	}
	e.applied = bare.Value
	e.Section, err = bare.Pack(nil)
	return err
}
