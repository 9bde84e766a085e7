package schedule

import (
	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// Window is a fault and its rounds, for listing it or shading a curve.
type Window struct {
	Name  string `json:"name"`
	Kind  string `json:"kind"`
	Where string `json:"where"`
	// From and To are its first and last round. To is 0 if it has no end.
	From int `json:"from_round"`
	To   int `json:"to_round,omitempty"`
	// Disabled says that it acts in no round.
	Disabled bool `json:"disabled,omitempty"`
}

// Covers reports whether the fault acts in a round.
func (w Window) Covers(round int) bool {
	return !w.Disabled && w.From <= round && (w.To == 0 || round <= w.To)
}

// State says in a word where the fault stands in a round.
func (w Window) State(round int) string {
	switch {
	case w.Disabled:
		return "disabled"
	case w.Covers(round):
		return "active"
	case round < w.From:
		return "pending"
	}
	return "ended"
}

// List returns the faults in the scenario's order, live ones last.
func (s *Schedule) List() []Window {
	windows, _ := s.Describe()
	return windows
}

// Describe is like List, with each fault's section, which is read-only.
func (s *Schedule) Describe() (windows []Window, sections []section.Choice[fault.Fault]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.entries {
		windows = append(windows, e.window())
	}
	return windows, s.choices()
}

func (e *entry) window() Window {
	w := Window{Name: e.Name, Kind: e.choice.Kind, Where: e.where, From: e.From, Disabled: e.To < e.From}
	if e.To != plan.Forever {
		w.To = e.To
	}
	return w
}

// State is what is wrong in one round. Agents are indices into the graph.
type State struct {
	Active    []string // the names of the faults that act
	Down      []int
	Byzantine []int
	Cut       []fault.Link // one for each direction and fault
}

// At returns the state in any round, past or to come.
func (s *Schedule) At(round int) State {
	s.mu.Lock()
	defer s.mu.Unlock()
	var state State
	var down, liars []bool
	for _, e := range s.entries {
		if !e.acts(round) {
			continue
		}
		absent := e.absentAt(round)
		state.Active, state.Cut = append(state.Active, e.Name), append(state.Cut, absent.Links...)
		down = marked(down, s.setting.Graph.Agents(), absent.Agents)
		if e.lies() {
			liars = marked(liars, s.setting.Graph.Agents(), e.network.Scope.Agents)
		}
	}
	state.Down, state.Byzantine = members(down), members(liars)
	return state
}

func (e *entry) absentAt(round int) (absent fault.Absence) {
	if e.hindsight != nil {
		absent, _ = e.hindsight(round)
	}
	return absent
}

// HeldFrames estimates the most frames that an agent keeps for its links: one
// for each that a fault can hit, or for all, and those that are delayed.
func (s *Schedule) HeldFrames(agent int, guardsAll bool) float64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	degree := len(s.setting.Graph.Neighbours[agent])
	guarded, delayed := 0, 0.0
	for _, e := range s.entries {
		f, concerns := e.For(agent)
		if !concerns || f.To < f.From {
			continue
		}
		links := degree
		if !f.Links && f.Targets != nil {
			links = len(f.Targets[0].Senders)
		} else if !f.Links {
			continue
		}
		guarded += links
		if delayer, ok := e.applied.(fault.Delayer); ok {
			delayed = max(delayed, float64(links)*min(delayer.Longest()+1, float64(min(e.To, s.lastRound())-e.From+1)))
		}
	}
	if guardsAll {
		guarded = degree
	}
	return float64(min(guarded, degree)) + delayed
}
