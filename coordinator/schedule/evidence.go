package schedule

import (
	"slices"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/num"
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
	fragile, ok := s.setting.Strategy.(learn.Fragile)
	return ok && slices.ContainsFunc(s.entries, func(e *entry) bool {
		disturbance := s.disturbance(e)
		once := is[fault.Outage](e) && !is[fault.Restless](e) && disturbance != learn.Staleness
		return e.acts(round) && !once && disturbance != 0 && fragile.BrokenBy(disturbance) != ""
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
		case !e.acts(round) || is[fault.Restless](e):
		case e.lies():
			out = marked(out, agents, e.network.Scope.Agents)
		default:
			out = marked(out, agents, e.absentAt(round).Agents)
		}
	}
	return slices.DeleteFunc(num.UpTo(agents), func(k int) bool { return at(out, k) })
}
