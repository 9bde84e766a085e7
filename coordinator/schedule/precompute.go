package schedule

import (
	"context"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/proto/section"
)

// Precompute makes now the repairs that the rest of the run would need after a
// change, which may be nil. On the wall clock agents cannot wait for a solver.
// The schedule itself stays as it is, and free to advance meanwhile.
func (s *Schedule) Precompute(ctx context.Context, change func(*Schedule, Save) error) error {
	copied := s.fork()
	if change != nil && change(copied, func([]section.Choice[fault.Fault]) error { return nil }) != nil {
		return nil //nolint:nilerr // the change itself will say what is wrong with it
	}
	for _, e := range copied.entries {
		// Repairs under a restless outage are many, and need no solver.
		if len(outagesOf(e.parts)) == 0 || is[fault.Restless](e) {
			e.To = 0
		}
		e.From = max(e.From, copied.through+1)
		if t := e.timetable; t.period > 0 {
			e.To = min(e.To, e.afterChanges(e.From, max(precomputedChanges, 4*len(t.turns))))
		}
	}
	copied.nextRound = copied.through + 1
	return copied.Each(ctx, copied.lastRound(), func(Batch) error { return nil })
}

// precomputedChanges is how far a fault that repeats is followed. By then it does what it has done before.
const precomputedChanges = 200

func (e *entry) afterChanges(round, changes int) int {
	for range changes {
		round = e.after(round)
	}
	return round
}

// fork returns a schedule of the same faults, at the same round, that shares only the stored repairs.
func (s *Schedule) fork() *Schedule {
	defer s.lockAll()()
	copied := &Schedule{setting: s.setting, clock: s.clock, cliquesFail: s.cliquesFail, repairs: s.repairs, through: s.through}
	for _, e := range s.entries {
		copied.entries = append(copied.entries, e.clone())
	}
	return copied
}
