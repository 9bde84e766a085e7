package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// Agents hear of a live change in the first round whose amendments are not out
// yet, and it takes effect in the next. They need the round between to keep a ψ
// that they can hold, as they do before a scripted fault.
func (s *Schedule) noticeRound() (round int, err error) {
	if s.through+2 > s.lastRound() {
		return 0, errors.New("the agents are already free to run to the last round; give the run a pace, or more rounds")
	}
	return s.through + 1, nil
}

// Save stores the scenario's faults with a live change written in, which are
// read-only. A fresh run of them gives the same bits as this one. If it fails,
// the change is not made.
type Save func([]section.Choice[fault.Fault]) error

// Add starts a fault as soon as it can, or at its own start if that is later.
// If rounds is not 0, the fault lasts that many.
func (s *Schedule) Add(choice section.Choice[fault.Fault], rounds int, save Save) (Window, error) {
	defer s.lockAll()()
	return s.add(choice, rounds, save)
}

func (s *Schedule) add(choice section.Choice[fault.Fault], rounds int, save Save) (Window, error) {
	notice, err := s.noticeRound()
	if err != nil {
		return Window{}, err
	}
	if len(s.entries) == maxFaults {
		return Window{}, errTooMany
	}
	if choice, err = clone(choice); err != nil {
		return Window{}, err
	}
	w := choice.Value.Common()
	w.FromRound = max(w.FromRound, notice+1)
	onAgents, _ := choice.Value.(fault.OnAgents)
	switch {
	case rounds == 0:
	case w.From != nil || w.Repeat != nil || onAgents != nil && onAgents.ChosenAgents().Rolling > 0:
		w.For = &fault.Length{N: int64(rounds)}
	default:
		w.ToRound = w.FromRound + min(rounds, s.lastRound()-w.FromRound+1) - 1
	}
	if w.FromRound > s.lastRound() {
		return Window{}, section.Errorf("from_round", "the run ends in round %d", s.lastRound())
	}
	if from, _ := choice.Value.Span(); from <= notice && !w.Disabled {
		return Window{}, fmt.Errorf("a %s acts before its from_round, and those rounds are past; for agents that are to start afresh, add a crash with state: lose and an end", choice.Kind)
	}
	e, err := s.resolve(choice)
	if err != nil {
		return Window{}, err
	}
	e.clock = s.clockFor(append(slices.Clip(s.entries), e))
	if err := cmp.Or(e.assignRounds(), failureOf(e.clock), s.checkQueueSize(e)); err != nil {
		return Window{}, err
	}
	if e.To < e.From && w.To != nil {
		return Window{}, section.Errorf("to", "the run is already past that")
	}
	if e.From > s.lastRound() {
		return Window{}, section.Errorf("from", "the run ends before that, in round %d", s.lastRound())
	}
	if err := checkPlacement(e.clock, s.entries); err != nil {
		return Window{}, err
	}
	if err := save(append(s.choices(), e.choice)); err != nil {
		return Window{}, err
	}
	s.entries = append(s.entries, e)
	s.markAmended(e, notice)
	return e.window(), s.retime(e.clock)
}

// checkPlacement places copies of some faults on a clock, so that a change can be refused before it is made.
func checkPlacement(clock Clock, entries []*entry) error {
	trial := &Schedule{}
	for _, e := range entries {
		trial.entries = append(trial.entries, e.clone())
	}
	return trial.retime(clock)
}

// Remove ends faults as soon as it can, and disables those that have not started.
// They stay in the list, since their past is part of the run.
func (s *Schedule) Remove(names []string, save Save) ([]Window, error) {
	defer s.lockAll()()
	for _, name := range names {
		if e := s.named(name); e != nil && e.host != nil && e.To == plan.Forever {
			return nil, fmt.Errorf("%s is no injected fault: it ends when %v is back", name, *e.host)
		}
	}
	return s.remove(names, save)
}

// RemoveAll is Remove for every injected fault that has not ended.
func (s *Schedule) RemoveAll(save Save) ([]Window, error) {
	defer s.lockAll()()
	var names []string
	for _, e := range s.entries {
		if e.host == nil && e.To >= e.From && e.To > s.through+1 {
			names = append(names, e.Name)
		}
	}
	return s.remove(names, save)
}

func (s *Schedule) remove(names []string, save Save) ([]Window, error) {
	notice, err := s.noticeRound()
	if err != nil {
		return nil, err
	}
	choices, changed := s.choices(), slices.Clone(s.entries)
	for _, name := range names {
		e := s.named(name)
		switch {
		case e == nil:
			return nil, section.Unknown("fault", name, s.faultNames())
		case e.To <= notice:
			return nil, fmt.Errorf("%s has already ended", name)
		}
		if choices[e.Index], err = clone(e.choice); err != nil {
			return nil, err
		}
		choices[e.Index].Value.End(notice)
		changed[e.Index] = e.clone()
		changed[e.Index].timetable = e.timetable.within(choices[e.Index].Value.Common())
	}
	clock := s.clockFor(changed)
	if err := checkPlacement(clock, changed); err != nil {
		return nil, err
	}
	if err := save(choices); err != nil {
		return nil, err
	}
	ended := []Window{}
	for _, name := range names {
		e := s.named(name)
		e.choice = choices[e.Index]
		e.timetable, e.clock = changed[e.Index].timetable, clock
		if err := e.assignRounds(); err != nil {
			return nil, err
		}
		s.markAmended(e, notice)
		ended = append(ended, e.window())
	}
	return ended, s.retime(clock)
}

func (s *Schedule) markAmended(e *entry, round int) {
	e.amended = true
	s.nextRound = round
}

func (s *Schedule) lockAll() (unlock func()) {
	s.advancing.Lock()
	s.mu.Lock()
	return func() {
		s.mu.Unlock()
		s.advancing.Unlock()
	}
}

func (s *Schedule) choices() (faults []section.Choice[fault.Fault]) {
	for _, e := range s.entries {
		faults = append(faults, e.choice)
	}
	return faults
}
