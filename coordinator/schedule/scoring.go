package schedule

import (
	"cmp"
	"slices"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto/plan"
)

// LastChange returns the round from which the same faults act until the round last.
func LastChange(windows []Window, last int) int {
	since := 1
	for _, w := range windows {
		switch {
		case w.Disabled || w.From > last:
		case w.To > 0 && w.To < last:
			since = max(since, w.To+1)
		default:
			since = max(since, w.From)
		}
	}
	return since
}

// fewestCycles is how often a fault must come and go in some rounds for their mean to be that of its cycle.
const fewestCycles = 5

// Changes lists the faults for LastChange. One that repeats often enough in the last fifth of
// the rounds counts as lasting. Of any other that comes and goes, only its latest change counts.
func (s *Schedule) Changes(last int) (windows []Window) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.entries {
		w := e.window()
		cycles := e.timetable.period > 0 && len(e.stretches(lastFifth(1, last), last)) >= fewestCycles*len(e.parts)
		if e.timetable.intermittent() && e.spans(last) && !cycles {
			w.From = e.lastChange(last)
		}
		windows = append(windows, w)
	}
	return windows
}

// lastChange returns the round from which the same parts act until the round last.
func (e *entry) lastChange(last int) int {
	since := e.From
	for round := e.after(since); round <= last; round = e.after(round) {
		if !slices.Equal(e.at(round), e.at(since)) {
			since = round
		}
	}
	return since
}

// Parts lists what the faults do, a list for each fault that acts at all.
// Each is as agents get it, in rounds and without its scope. They are read-only.
func (s *Schedule) Parts() (all [][]Part) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.entries {
		if e.To < e.From {
			continue
		}
		var parts []Part
		for _, p := range e.parts {
			parts = append(parts, Part{Fault: cmp.Or(e.applied, p.applied), From: e.From, To: e.To, Throughout: p.Links && !e.timetable.intermittent()})
		}
		all = append(all, parts)
	}
	return all
}

// Part is one thing that a fault does, at some times from one round to another.
type Part struct {
	Fault    fault.Fault
	From, To int
	// Throughout says that it acts on all links, in all those rounds.
	Throughout bool
}

// SharedFrom returns the first round of a fault whose random course all trials
// share, or plan.Forever. From then on their spread understates the uncertainty.
func (s *Schedule) SharedFrom() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	from := plan.Forever
	for _, e := range s.entries {
		if e.From <= e.To && (is[fault.Restless](e) || is[fault.Staller](e)) {
			from = min(from, e.From)
		}
	}
	return from
}

// BreaksStrategy reports whether a fault that acts in a round keeps disturbing what the strategy conserves.
func (s *Schedule) BreaksStrategy(round int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.entries, func(e *entry) bool {
		return e.spans(round) && slices.ContainsFunc(e.parts, func(p *part) bool {
			once := does[fault.Outage](p) && !does[fault.Restless](p) && !e.timetable.intermittent() && s.disturbance(p) != learn.Staleness
			return !once && s.breaks(p) != ""
		})
	})
}

// Counted lists the agents whose costs make up the network's objective in a
// round: those that are honest, and up or only away for a while under churn.
func (s *Schedule) Counted(round int) []int {
	s.mu.Lock()
	defer s.mu.Unlock()
	agents := s.setting.Graph.Agents()
	var out []bool
	for _, e := range s.entries {
		switch {
		case is[fault.Restless](e):
		case e.isByzantine():
			out = addToSet(out, agents, scopeOf(e.at(round)).Agents)
		default:
			out = addToSet(out, agents, e.absentAt(round).Agents)
		}
	}
	return nonMembers(out, agents)
}

// MeanMeasured returns how many agents are up and honest, as a mean over some rounds.
func (s *Schedule) MeanMeasured(from, to int) float64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	n, sum := s.setting.Graph.Agents(), 0.0
	ofAgents := slices.DeleteFunc(slices.Clone(s.entries), func(e *entry) bool { return !slices.ContainsFunc(e.parts, does[fault.OnAgents]) })
	for round := from; round <= to; {
		var out fault.Absence
		next := to + 1
		for _, e := range ofAgents {
			absent, change := e.queryTimelines.absent(e.at(round), e.From, round)
			if e.isByzantine() {
				absent = scopeOf(e.at(round))
			}
			out.Agents = append(out.Agents, absent.Agents...)
			next = min(next, change, e.after(round))
		}
		sum += float64(n-len(distinct(out).Agents)) * float64(next-round)
		round = next
	}
	return sum / float64(to-from+1)
}

// ServerOutage says, if the strategy has a server, why agents that are up in a round cannot learn
// by way of it. Their errors then stand still, which is no steady state. Churn and the like pass.
func (s *Schedule) ServerOutage(round int) string {
	served, ok := s.setting.Strategy.(learn.Served)
	if !ok {
		return ""
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var down, cutOff []int
	server := served.Server()
	for _, e := range s.entries {
		if is[fault.Restless](e) {
			continue
		}
		absent := e.absentAt(round)
		down = append(down, absent.Agents...)
		for _, link := range absent.Links {
			if link.From == server {
				cutOff = append(cutOff, link.To)
			}
		}
	}
	cutOff = slices.DeleteFunc(distinct(fault.Absence{Agents: cutOff}).Agents, func(k int) bool { return slices.Contains(down, k) })
	switch {
	case slices.Contains(down, server):
		return "its server, " + s.describeAgents([]int{server}) + ", is down, so nobody learns"
	case len(cutOff) > 0:
		return "its server does not reach " + s.describeAgents(cutOff) + ", where learning has stopped"
	}
	return ""
}
