package schedule

import (
	"strings"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/internal/format"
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
	// Pattern says in words how a fault comes and goes between those rounds, if it does.
	Pattern string `json:"pattern,omitempty"`
	// Disabled says that it acts in no round.
	Disabled bool `json:"disabled,omitempty"`
}

// Covers reports whether a round lies between the fault's first and its last.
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
	w := Window{Name: e.Name, Kind: e.choice.Kind, Where: e.where, From: e.From, Pattern: e.pattern(), Disabled: e.To < e.From}
	if e.To != plan.Forever {
		w.To = e.To
	}
	return w
}

func (e *entry) pattern() string {
	t, w := e.timetable, e.choice.Value.Common()
	var words []string
	if t.script != nil {
		words = append(words, format.Count(len(t.script.episodes), "episode"))
	}
	if len(t.turns) > 1 {
		words = append(words, "in "+format.Count(len(t.turns), "turn"))
	}
	if w.For != nil && t.period > 0 {
		words = append(words, "for "+w.For.String())
	}
	if w.Repeat != nil {
		words = append(words, "every "+w.Repeat.String())
	}
	return strings.Join(words, " ")
}

// maxStretches bounds those that are listed of one fault.
const maxStretches = 2000

// stretches returns the runs of rounds, from one round to another, in which the fault acts.
// If there are too many, the last one stands for the rest.
func (e *entry) stretches(from, to int) (found [][2]int) {
	to = min(to, e.To)
	for round := max(from, e.From); round <= to; {
		next := min(e.after(round)-1, to) + 1
		switch last := len(found) - 1; {
		case e.at(round) == nil:
		case last >= 0 && found[last][1] == round-1:
			found[last][1] = next - 1
		case len(found) == maxStretches:
			return append(found, [2]int{round, to})
		default:
			found = append(found, [2]int{round, next - 1})
		}
		round = next
	}
	return found
}

// Stretches is like List, but has a fault that comes and goes once for each time that it acts by the round last.
func (s *Schedule) Stretches(last int) (windows []Window) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.entries {
		w := e.window()
		if !e.timetable.intermittent() {
			windows = append(windows, w)
			continue
		}
		for _, rounds := range e.stretches(1, last) {
			w.From, w.To = rounds[0], rounds[1]
			windows = append(windows, w)
		}
	}
	return windows
}

// Acting is like List, for the faults that act in a round.
func (s *Schedule) Acting(round int) []Window {
	s.mu.Lock()
	defer s.mu.Unlock()
	windows := []Window{}
	for _, e := range s.entries {
		if e.at(round) != nil {
			windows = append(windows, e.window())
		}
	}
	return windows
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
	var down, byzantine []bool
	for _, e := range s.entries {
		parts := e.at(round)
		if parts == nil {
			continue
		}
		absent := e.absentAt(round)
		state.Active = append(state.Active, e.Name)
		state.Cut = append(state.Cut, absent.Links...)
		down = addToSet(down, s.setting.Graph.Agents(), absent.Agents)
		if e.isByzantine() {
			byzantine = addToSet(byzantine, s.setting.Graph.Agents(), scopeOf(parts).Agents)
		}
	}
	state.Down, state.Byzantine = members(down), members(byzantine)
	return state
}

func (e *entry) absentAt(round int) fault.Absence {
	absent, _ := e.queryTimelines.absent(e.at(round), e.From, round)
	return absent
}

// HeldFrames estimates the most frames that each agent keeps for its links: one
// for each link that a fault can hit, and those that are delayed.
func (s *Schedule) HeldFrames() (hit []int, delayed []float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	hit = make([]int, s.setting.Graph.Agents())
	delayed = make([]float64, len(hit))
	allHit, queuedOnAll := false, 0.0
	for _, e := range s.entries {
		if e.To < e.From {
			continue
		}
		for _, p := range e.parts {
			queued := 0.0 // on each link
			if delayer, ok := p.applied.(fault.Delayer); ok {
				queued = min(delayer.Longest()+1, float64(s.roundsOf(e)))
			}
			if p.Links {
				allHit = true
				queuedOnAll = max(queuedOnAll, queued)
			}
			for _, t := range p.Targets {
				hit[t.Agent] += len(t.Senders)
				delayed[t.Agent] = max(delayed[t.Agent], float64(len(t.Senders))*queued)
			}
		}
	}
	for k, neighbours := range s.setting.Graph.Neighbours {
		if allHit || hit[k] > len(neighbours) {
			hit[k] = len(neighbours)
		}
		delayed[k] = max(delayed[k], float64(len(neighbours))*queuedOnAll)
	}
	return hit, delayed
}

// roundsOf returns how many of the run's rounds lie between a fault's first and its last.
func (s *Schedule) roundsOf(e *entry) int { return min(e.To, s.lastRound()) - e.From + 1 }
