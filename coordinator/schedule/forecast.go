package schedule

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/proto/plan"
)

// Stopwatch times a run's rounds, one after another, without computing them.
type Stopwatch interface {
	// Round applies the changes of the next round, and returns when that ends.
	Round([]plan.Change) (time.Duration, error)
}

const (
	// maxForecast bounds the rounds whose starts are kept.
	maxForecast = 20_000_000
	// longestStandstill is how many rounds in a row may take no time.
	longestStandstill = 1000
)

// forecast is the Clock of rounds that take as long as their frames do. Faults change
// that length, and so the rounds of later faults. So it plays the faults forward as far
// as it is asked, each round with those that the starts up to then call for.
type forecast struct {
	mu      sync.Mutex
	starts  starts
	dryRun  *Schedule // has the faults that bear on time, on the clock of starts
	watch   Stopwatch
	failure error
}

// starts is the Clock of the rounds that are known to begin at these times. Later ones never do.
type starts []time.Duration

func (s *starts) Start(round int) time.Duration {
	if round > len(*s) {
		return never
	}
	return (*s)[round-1]
}

func (s *starts) Round(t time.Duration) int {
	if i, _ := slices.BinarySearch(*s, t); i < len(*s) {
		return i + 1
	}
	return plan.Forever
}

// clockFor returns the clock of a run with these faults.
func (s *Schedule) clockFor(entries []*entry) Clock {
	if s.setting.NewStopwatch == nil {
		return s.clock
	}
	f := &forecast{starts: starts{0}}
	f.dryRun = &Schedule{setting: s.setting, cliquesFail: s.cliquesFail, repairs: s.repairs}
	f.dryRun.setting.Optimum = nil
	for _, e := range entries {
		if slices.ContainsFunc(e.parts, (*part).affectsTiming) {
			copied := e.clone()
			copied.clock = &f.starts
			copied.amended = true
			copied.sentFaults = nil
			f.dryRun.entries = append(f.dryRun.entries, copied)
		}
	}
	return f
}

func (p *part) affectsTiming() bool {
	return p.shapes() || does[fault.Outage](p) || does[fault.Staller](p)
}

// Start implements Clock.
func (f *forecast) Start(round int) time.Duration {
	f.mu.Lock()
	defer f.mu.Unlock()
	if round <= f.dryRun.lastRound()+1 {
		f.extend(func() bool { return len(f.starts) >= round }, func() float64 { return float64(round) })
	}
	return f.starts.Start(round)
}

// Round implements Clock.
func (f *forecast) Round(t time.Duration) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	if t != never {
		f.extend(func() bool { return f.now() >= t }, func() float64 { return float64(len(f.starts)) * float64(t) / float64(f.now()) })
	}
	return f.starts.Round(t)
}

func (f *forecast) now() time.Duration { return f.starts[len(f.starts)-1] }

// extend times rounds until there are enough, or the run ends. Needed guesses how many that will be.
func (f *forecast) extend(enough func() bool, needed func() float64) {
	last := f.dryRun.lastRound()
	for f.failure == nil && !enough() && len(f.starts) <= last {
		switch round := len(f.starts); {
		case round <= longestStandstill:
			f.failure = f.step(round)
		case f.starts[round-1-longestStandstill] == f.now():
			f.failure = fmt.Errorf("time stands still at %v, since no agent computes or sends; set clock: simulated with a pace, which is the least time of a round", f.now())
		case round > maxForecast || last > maxForecast && needed() > 10*maxForecast:
			f.failure = fmt.Errorf("a time lies more than %d rounds ahead, which is the limit where rounds differ in length; give the run fewer rounds", maxForecast)
		default:
			f.failure = f.step(round)
		}
	}
}

func (f *forecast) step(round int) (err error) {
	s := f.dryRun
	if round == 1 {
		if f.watch, err = s.setting.NewStopwatch(); err != nil {
			return err
		}
	}
	for _, e := range s.entries {
		if from, to := e.timetable.span(e.clock); round == 1 || [2]int{from, to} != e.timetableSpan {
			if err := e.assignRounds(); err != nil {
				return err
			}
		}
	}
	changes, err := s.advance(context.Background(), round)
	if err != nil {
		return err
	}
	s.events = nil
	end, err := f.watch.Round(changes)
	if err == nil {
		f.starts = append(f.starts, end)
	}
	return err
}

// failureOf returns why a clock could not answer, if it could not.
func failureOf(clock Clock) error {
	f, ok := clock.(*forecast)
	if !ok {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.failure
}

// Forecast returns when the rounds were expected to end, from the first on, as far as any time needed that. It is read-only.
func (s *Schedule) Forecast() []time.Duration {
	s.mu.Lock()
	f, ok := s.clock.(*forecast)
	s.mu.Unlock()
	if !ok {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.starts[1:]
}

// retime gives all faults their rounds on a clock.
func (s *Schedule) retime(clock Clock) error {
	s.clock = clock
	for _, e := range s.entries {
		e.clock = clock
		if !e.timetable.needsClock() {
			continue
		}
		if err := e.assignRounds(); err != nil {
			return err
		}
	}
	return failureOf(clock)
}
