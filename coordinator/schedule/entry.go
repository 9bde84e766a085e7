package schedule

import (
	"fmt"
	"regexp"
	"slices"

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
	From, To      int
	timetableSpan [2]int // the same, as its timetable has them
	// Unless it is intermittent, these are its one part with those rounds.
	whole   plan.Fault
	applied fault.Fault
	// amended says that agents hear of it by amendments, since the Program lacks it or has it otherwise.
	amended bool

	// Outages have two sets of timelines, so that looking back does not rewind those that run ahead.
	timelines, queryTimelines timelines

	// This much is of the round that the schedule has advanced to.
	acting     []*part
	absent     fault.Absence
	next       int          // when absent may change, though the same parts act
	sentFaults []plan.Fault // what agents are told, if it is amended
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

// assignRounds works out the fault's rounds.
func (e *entry) assignRounds() error {
	e.From, e.To = e.timetable.span(e.clock)
	e.timetableSpan = [2]int{e.From, e.To}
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

// clone returns a copy that can be advanced by itself, from any round.
func (e *entry) clone() *entry {
	copied := *e
	copied.acting = nil
	copied.absent = fault.Absence{}
	copied.next = plan.Forever
	copied.timelines, copied.queryTimelines = timelines{}, timelines{}
	return &copied
}

// isByzantine reports whether the fault's agents are dishonest, and so left out of what is measured.
func (e *entry) isByzantine() bool { return e.choice.Value.Disturbs() == learn.Lies }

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
