package schedule

import (
	"errors"
	"fmt"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// Agents hear of a live change in the first round whose amendments are not out
// yet, and it takes effect in the next. They need the round between to keep a ψ
// that they can hold, as they do before a scripted fault.
func (s *Schedule) notice() (round int, err error) {
	if s.through+2 > s.lastRound() {
		return 0, errors.New("the agents are already free to run to the last round; give the run a pace, or more rounds")
	}
	return s.through + 1, nil
}

// Save stores the scenario's faults with a live change written in, which are
// read-only. A fresh run of them gives the same bits as this one. If it fails,
// the change is not made.
type Save func([]section.Choice[fault.Fault]) error

// Add starts a fault as soon as it can, or in its from_round if that is later.
// If rounds is not 0, the fault lasts that many.
func (s *Schedule) Add(choice section.Choice[fault.Fault], rounds int, save Save) (Window, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	notice, err := s.notice()
	if err != nil {
		return Window{}, err
	}
	if len(s.entries) == maxFaults {
		return Window{}, errTooMany
	}
	if choice, err = clone(choice); err != nil {
		return Window{}, err
	}
	if _, late := choice.Value.(*fault.Join); late {
		return Window{}, errors.New("agents cannot join late once they have taken part; add a crash with state: lose and an end")
	}
	w := choice.Value.Common()
	w.FromRound = max(w.FromRound, notice+1)
	if rounds > 0 {
		w.ToRound = w.FromRound + min(rounds, s.lastRound()-w.FromRound+1) - 1
	}
	if w.FromRound > s.lastRound() {
		return Window{}, section.Errorf("from_round", "the run ends in round %d", s.lastRound())
	}
	e, err := s.resolve(choice)
	if err == nil {
		err = save(append(s.choices(), e.choice))
	}
	if err != nil {
		return Window{}, err
	}
	s.entries = append(s.entries, e)
	s.revise(e, notice)
	return e.window(), nil
}

// Remove ends faults as soon as it can, and disables those that have not started.
// They stay in the list, since their past is part of the run.
func (s *Schedule) Remove(names []string, save Save) ([]Window, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	notice, err := s.notice()
	if err != nil {
		return nil, err
	}
	choices := s.choices()
	for _, name := range names {
		e := s.named(name)
		switch {
		case e == nil:
			return nil, s.unknownFault(name)
		case e.To <= notice:
			return nil, fmt.Errorf("%s has already ended", name)
		}
		if choices[e.Index], err = clone(e.choice); err != nil {
			return nil, err
		}
		choices[e.Index].Value.End(notice)
	}
	if err := save(choices); err != nil {
		return nil, err
	}
	ended := []Window{}
	for _, name := range names {
		e := s.named(name)
		e.choice = choices[e.Index]
		e.From, e.To = e.choice.Value.Span()
		s.revise(e, notice)
		ended = append(ended, e.window())
	}
	return ended, nil
}

func (s *Schedule) unknownFault(name string) error {
	var names []string
	for _, e := range s.entries {
		names = append(names, e.Name)
	}
	return section.Unknown("fault", name, names)
}

func (s *Schedule) revise(e *entry, round int) { e.live, s.revised, s.wake = true, true, round }

// liveFaults returns an agent's part of the faults that the Program lacks or has otherwise.
func (s *Schedule) liveFaults(agent int) (faults []plan.Fault) {
	for _, e := range s.entries {
		if f, concerns := e.For(agent); e.live && concerns {
			faults = append(faults, f)
		}
	}
	return faults
}

func (s *Schedule) choices() (faults []section.Choice[fault.Fault]) {
	for _, e := range s.entries {
		faults = append(faults, e.choice)
	}
	return faults
}
