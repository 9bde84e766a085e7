// Package schedule turns a scenario's faults into what agents are told, and when.
// It is not a supported API.
//
// Agents apply faults on links and on what they send by themselves, from the
// Program. Whatever takes agents or links away, or calls for other weights,
// reaches them as amendments, and so does a fault that has times or repeats.
// These are a function of the scenario alone, so a replay gets the same ones however it asks for them.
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
	// Duration, if set with NewStopwatch, ends the run before Rounds do.
	Duration time.Duration
	// Period, if set, is the length of every round. Where NewStopwatch is set instead, rounds take as long as their frames.
	Period       time.Duration
	NewStopwatch func() (Stopwatch, error)
	Timing       plan.Timing
	Agents       []plan.Agent // for their devices and channels, in a run with a Timing
	Compressed   bool

	Groups section.Groups
	Files  section.Files

	Graph      *graph.Graph
	Subspace   *subspace.Subspace // nil for a task that has none
	Rule       weights.Rule
	Weights    *weights.Matrix
	Properties weights.Properties
	Costs      []learn.Cost
	Optimum    [][]float64 // nil where there is none
	Strategy   learn.Strategy
	// Averages says that agents seek the mean of their starts.
	Averages bool

	Faults []section.Choice[fault.Fault]
	Coping fault.Coping

	// New derives these from Graph.
	directedLinks int
	listeners     func() [][]int
}

// Schedule is a run's faults over time. It is safe for concurrent use.
type Schedule struct {
	setting     Setting
	clock       Clock       // nil where rounds have no length
	cliquesFail func() bool // measureCliques, cached

	// A solver may hold advancing for long, and queries need only mu.
	// Whoever changes the entries holds both, and takes advancing first.
	mu      sync.Mutex
	entries []*entry
	repairs *repairStore

	advancing sync.Mutex // guards all below
	through   int        // the last round whose amendments are out
	nextRound int        // the next round that may have any

	configs []plan.Change // each agent's latest, or nil before the first
	outage  outage
	repair  repair
	optimum optimum
	moves   []move
	lag     float64
	revised bool // agents have yet to hear of a change to the amended faults

	events  []Event // not yet returned
	actions []Action
}

// New checks the faults against the network. Its errors blame keys of the scenario.
func New(setting Setting) (*Schedule, error) {
	for _, neighbours := range setting.Graph.Neighbours {
		setting.directedLinks += len(neighbours)
	}
	setting.listeners = sync.OnceValue(func() [][]int { return listenersOf(setting.Graph) })
	s := &Schedule{setting: setting, nextRound: 1, repairs: &repairStore{}}
	s.cliquesFail = sync.OnceValue(s.measureCliques)
	if setting.Period > 0 {
		s.clock = Paced(setting.Period)
	}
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
	s.clock = s.clockFor(s.entries)
	if err := s.countRounds(); err != nil {
		return nil, section.Within("duration", err)
	}
	for i, e := range s.entries {
		e.clock = s.clock
		if err := cmp.Or(e.assignRounds(), failureOf(s.clock), s.checkQueueSize(e)); err != nil {
			return nil, section.Within(fmt.Sprintf("faults.%d", i), err)
		}
	}
	return s, nil
}

// countRounds ends the run with the last round that begins within its Duration.
func (s *Schedule) countRounds() error {
	f, forecasts := s.clock.(*forecast)
	if s.setting.Duration == 0 || !forecasts {
		return nil
	}
	after := f.Round(s.setting.Duration)
	if after == plan.Forever {
		return cmp.Or(f.failure, fmt.Errorf("the data last for only %d rounds, which take %v", s.setting.Rounds, f.now()))
	}
	s.setting.Rounds = after - 1
	f.dryRun.setting.Rounds = s.setting.Rounds
	return nil
}

// Rounds returns how many the run has, or 0 if it goes on until it is stopped.
func (s *Schedule) Rounds() int { return s.setting.Rounds }

// Install puts the scenario's faults, and how to cope with them, into p.
func (s *Schedule) Install(p *plan.Program) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p.Faults = nil
	p.OwnForMissing = s.setting.Coping.Missing == fault.MissingOwn
	p.DampStale = s.damps()
	for _, e := range s.entries {
		if !e.amended {
			p.Faults = append(p.Faults, e.whole)
		}
	}
}

// Batch is what happens in the rounds after the batch before, up to and including Through.
type Batch struct {
	Through    int
	Amendments []plan.Amendment
	Events     []Event
}

// batchChanges is how many changes end a batch early, which bounds its memory.
const batchChanges = 10_000

// Next returns the next batch, which goes at most as far as round. After an
// error the Schedule can be measured, but not advanced.
func (s *Schedule) Next(ctx context.Context, round int) (Batch, error) {
	s.advancing.Lock()
	defer s.advancing.Unlock()
	batch := Batch{Through: min(round, s.lastRound())}
	for count := 0; s.nextRound <= batch.Through; s.nextRound = s.nextAfter(s.nextRound) {
		changes, err := s.advance(ctx, s.nextRound)
		if err != nil {
			return Batch{}, err
		}
		if changes != nil {
			batch.Amendments = append(batch.Amendments, plan.Amendment{Round: s.nextRound, Changes: changes})
		}
		count += len(changes)
		if count >= batchChanges {
			batch.Through = s.nextRound
		}
	}
	if err := failureOf(s.clock); err != nil {
		return Batch{}, err
	}
	s.through = max(s.through, batch.Through)
	batch.Events = s.events
	s.events = nil
	return batch, nil
}

// Each hands all batches up to round to use.
func (s *Schedule) Each(ctx context.Context, round int, use func(Batch) error) error {
	for {
		batch, err := s.Next(ctx, round)
		if err == nil {
			err = use(batch)
		}
		if err != nil || batch.Through >= min(round, s.lastRound()) {
			return err
		}
	}
}

// lastRound stays below plan.Forever, which as nextRound means never.
func (s *Schedule) lastRound() int {
	return min(cmp.Or(s.setting.Rounds, plan.Forever), plan.Forever-1)
}

func (s *Schedule) nextAfter(round int) int {
	next := plan.Forever
	for _, e := range s.entries {
		change := e.after(round)
		if e.timetable.intermittent() && change > round+1 && change < plan.Forever {
			change-- // agents need a round's notice
		}
		next = min(next, change, e.next)
	}
	return next
}

// advance moves to a round in which something may change, and returns the
// agents' configurations that do.
func (s *Schedule) advance(ctx context.Context, round int) ([]plan.Change, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	moved := false
	for _, e := range s.entries {
		before := e.acting
		moved = e.advance(round) || moved
		s.announce(e, round, before)
		s.revised = e.updateSentFaults(round) || s.revised
	}
	before := s.outage
	if moved {
		s.outage = s.currentOutage()
		s.announceMembers(round, before)
		if err := s.updateRepair(ctx, round); err != nil {
			return nil, err
		}
	}
	lag, byzantine := s.lag, s.optimum.byzantine
	s.updateDamping(round)
	s.updateOptimum(round)
	if !moved && !s.revised && lag == s.lag && slices.Equal(byzantine, s.optimum.byzantine) {
		return nil, nil
	}
	return s.changedConfigs(round, before), nil
}

// changedConfigs works out every agent's configuration, and returns those that are new.
func (s *Schedule) changedConfigs(round int, before outage) []plan.Change {
	if s.configs == nil {
		s.configs = make([]plan.Change, s.setting.Graph.Agents())
	}
	var changes []plan.Change
	absences := s.absences()
	for k, old := range s.configs {
		now := plan.Change{Agent: k, Down: valueAt(s.outage.down, k), Unmeasured: valueAt(s.optimum.byzantine, k), Absences: valueAt(absences, k), Faults: old.Faults}
		if !now.Down {
			now.Row, now.Lag = s.row(k), s.lag
			now.Optimum = valueAt(s.optimum.point, k)
			now.Unheard = valueAt(s.outage.unheard, k)
			now.Repaired = now.Unheard != nil && s.setting.Coping.Repair != fault.Off
			now.Restart = old.Restart
			if old.Down && valueAt(before.forgets, k) {
				now.Restart = round
			}
		}
		if s.revised {
			now.Faults = s.amendedFaults(k)
		}
		if !sameConfig(old, now) {
			s.configs[k] = now
			changes = append(changes, now)
		}
	}
	s.revised = false
	return changes
}

func sameConfig(a, b plan.Change) bool {
	return a.Down == b.Down && a.Unmeasured == b.Unmeasured && a.Restart == b.Restart && a.Lag == b.Lag &&
		slices.Equal(a.Unheard, b.Unheard) && slices.Equal(a.Absences, b.Absences) &&
		slices.Equal(a.Row.Values, b.Row.Values) && slices.Equal(a.Optimum, b.Optimum) &&
		slices.EqualFunc(a.Faults, b.Faults, sameFault)
}
