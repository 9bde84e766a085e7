// Package schedule turns a scenario's faults into what agents are told, and when.
//
// Agents apply faults on links and on what they send by themselves, from the
// Program. Whatever takes agents or links away, or calls for other weights,
// reaches them as amendments. These are a function of the scenario alone, so a
// replay gets the same ones however it asks for them.
package schedule

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// Setting is the run that a Schedule disturbs.
type Setting struct {
	Seed   uint64
	Rounds int // 0 for a run that goes on until it is stopped
	Trials int
	// Pace and Deadline turn a delay in real units into rounds. Either may be 0.
	Pace, Deadline time.Duration

	Graph      *graph.Graph
	Subspace   *subspace.Subspace // nil for a task that has none
	Rule       weights.Rule
	Weights    *weights.Matrix
	Properties weights.Properties
	Costs      []learn.Cost
	Optimum    [][]float64 // nil where there is none
	Strategy   learn.Strategy

	Faults []section.Choice[fault.Fault]
	Coping fault.Coping
}

// Schedule is a run's faults over time. It is safe for concurrent use.
type Schedule struct {
	setting Setting

	mu      sync.Mutex
	entries []*entry
	through int // the last round whose amendments are out
	wake    int // the next round that may have any

	standings []plan.Change // each agent's latest, or nil before the first
	outage    outage
	repair    repair
	optimum   optimum
	lag       float64
	revised   bool // a fault was added or ended since the last amendment

	events  []Event // not yet returned
	actions []Action
}

// New checks the faults against the network. Its errors blame keys of the scenario.
func New(setting Setting) (*Schedule, error) {
	s := &Schedule{setting: setting, wake: 1}
	if len(setting.Faults) > maxFaults {
		return nil, section.Within("faults", errTooMany)
	}
	for i, choice := range setting.Faults {
		e, err := s.resolve(choice)
		if err != nil {
			return nil, section.Within(fmt.Sprintf("faults.%d", i), err)
		}
		s.entries = append(s.entries, e)
	}
	return s, nil
}

// Install puts the scenario's faults, and how to cope with them, into p.
func (s *Schedule) Install(p *plan.Program) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p.Faults, p.OwnForMissing, p.DampStale = nil, s.setting.Coping.Missing == fault.MissingOwn, s.damps()
	for _, e := range s.entries {
		p.Faults = append(p.Faults, e.Fault)
	}
}

// Through returns the amendments and events up to and including round that it
// has not returned before. After an error the Schedule is of no further use.
func (s *Schedule) Through(ctx context.Context, round int) ([]plan.Amendment, []Event, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	round = min(round, s.lastRound())
	var amendments []plan.Amendment
	for s.wake <= round {
		changes, err := s.advance(ctx, s.wake)
		if err != nil {
			return nil, nil, err
		}
		if changes != nil {
			amendments = append(amendments, plan.Amendment{Round: s.wake, Changes: changes})
		}
		s.wake = s.nextAfter(s.wake)
	}
	s.through = max(s.through, round)
	events := s.events
	s.events = nil
	return amendments, events, nil
}

// lastRound stays below plan.Forever, which as a wake means never.
func (s *Schedule) lastRound() int {
	return min(cmp.Or(s.setting.Rounds, plan.Forever), plan.Forever-1)
}

func (s *Schedule) nextAfter(round int) int {
	next := plan.Forever
	for _, e := range s.entries {
		switch {
		case round < e.From && e.From <= e.To:
			next = min(next, e.From)
		case e.acts(round):
			next = min(next-1, e.To, e.next-1) + 1
		}
	}
	return next
}

// advance moves to a round in which something may change, and returns the
// standings that do.
func (s *Schedule) advance(ctx context.Context, round int) ([]plan.Change, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	moved := false
	for _, e := range s.entries {
		s.announce(e, round)
		moved = e.advance(round) || moved
	}
	before := s.outage
	if moved {
		s.outage = s.outageAt(round)
		s.announceMembers(round, before)
		if err := s.mend(ctx, round); err != nil {
			return nil, err
		}
	}
	lag, liars := s.lag, s.optimum.liars
	s.damp(round)
	s.aim(round)
	if !moved && !s.revised && lag == s.lag && slices.Equal(liars, s.optimum.liars) {
		return nil, nil
	}
	return s.restate(round, before), nil
}

// restate works out every agent's standing, and returns those that are new.
func (s *Schedule) restate(round int, before outage) []plan.Change {
	if s.standings == nil {
		s.standings = make([]plan.Change, s.setting.Graph.Agents())
	}
	var changes []plan.Change
	for k, old := range s.standings {
		now := plan.Change{Agent: k, Down: at(s.outage.down, k), Unmeasured: at(s.optimum.liars, k), Faults: old.Faults}
		if !now.Down {
			now.Row, now.Lag, now.Optimum, now.Unheard = s.row(k), s.lag, at(s.optimum.point, k), at(s.outage.unheard, k)
			now.Repaired = now.Unheard != nil && s.setting.Coping.Repair != fault.Off
			if now.Restart = old.Restart; old.Down && at(before.forgets, k) {
				now.Restart = round
			}
		}
		if s.revised {
			now.Faults = s.liveFaults(k)
		}
		if !sameStanding(old, now) {
			s.standings[k], changes = now, append(changes, now)
		}
	}
	s.revised = false
	return changes
}

func sameStanding(a, b plan.Change) bool {
	return a.Down == b.Down && a.Unmeasured == b.Unmeasured && a.Restart == b.Restart && a.Lag == b.Lag &&
		slices.Equal(a.Unheard, b.Unheard) && slices.Equal(a.Row.Values, b.Row.Values) && slices.Equal(a.Optimum, b.Optimum) &&
		slices.EqualFunc(a.Faults, b.Faults, func(f, g plan.Fault) bool { return f.Index == g.Index && f.To == g.To })
}

// at indexes a list by agent, where a nil list stands for one of zeros.
func at[T any](list []T, agent int) (v T) {
	if list != nil {
		v = list[agent]
	}
	return v
}
