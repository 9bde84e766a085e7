package launch

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/internal/testkit"
)

const (
	repaired = "rounds: 100\ngraph: {kind: ring, agents: 9, reach: 2}\nweights: metropolis\ncoping: {repair: redesign}\npace: 50ms\n"
	crash    = "faults: [{kind: crash, agents: [3], from_round: 40, to_round: 50}]\n"
)

// slowRule takes a minute on the simulated clock for each repair.
type slowRule struct {
	weights.Metropolis
	repairs *atomic.Int32
}

func (r *slowRule) Build(ctx context.Context, s weights.Setting) (*weights.Matrix, error) {
	if s.Graph.Agents() < 9 {
		r.repairs.Add(1)
		select {
		case <-time.After(time.Minute):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return r.Metropolis.Build(ctx, s)
}

func withSlowRepairs(t *testing.T, text string) (*attempt, *atomic.Int32) {
	x, repairs := newAttempt(t, text), &atomic.Int32{}
	x.rule = func(rule weights.Rule) weights.Rule { return &slowRule{*rule.(*weights.Metropolis), repairs} }
	return x, repairs
}

// meanwhile calls f some time into the run.
func meanwhile(after time.Duration, f func(*Live)) func(*Live) func() {
	return func(l *Live) func() {
		var running sync.WaitGroup
		running.Go(func() {
			time.Sleep(after)
			f(l)
		})
		return running.Wait
	}
}

func TestASlowRepairIsReadyInTimeOnTheWallClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		want, _ := newAttempt(t, repaired+crash).complete(Options{Transport: Memory})
		x, _ := withSlowRepairs(t, repaired+crash+"clock: realtime")
		got, _ := x.complete(Options{Transport: Memory, Hosts: 2})
		if effect := got.Faults.Faults[0]; got.Digest != want.Digest || effect.Dropped != 11*4 || effect.RoundsOut != 11 || got.Realtime.ChangesLate > 0 {
			t.Errorf("digest %s, want %s; %+v; %+v", got.Digest, want.Digest, effect, got.Realtime)
		}
	})
}

func TestALiveFaultOnTheWallClockWaitsForItsRepair(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		x, _ := withSlowRepairs(t, strings.Replace(repaired, "100", "1500", 1)+"clock: realtime")
		x.watch = meanwhile(time.Second, func(l *Live) {
			if _, err := l.addFault(t.Context(), AddFault{Fault: "{kind: crash, agents: [3]}", Rounds: 10}); err != nil {
				t.Error(err)
			}
		})
		got, _ := x.complete(Options{Transport: Memory})
		if effect := got.Faults.Faults[0]; effect.From < 1200 || effect.RoundsOut != 10 || got.Realtime.ChangesLate > 0 {
			t.Errorf("%+v; %+v", effect, got.Realtime)
		}
	})
}

func TestARunAnswersAndStopsDuringARepair(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, interrupt := context.WithCancel(t.Context())
		x, _ := withSlowRepairs(t, repaired+crash)
		x.watch = meanwhile(5*time.Second, func(l *Live) {
			if status := l.Status(); !strings.Contains(status.Activity, "repairing the weights") || len(status.Faults) != 1 {
				t.Errorf("the status is %+v", status)
			}
			interrupt()
		})
		began := time.Now()
		s, _ := x.run(ctx, Options{Transport: Memory})
		if took := time.Since(began); s.Status != result.Interrupted || s.Rounds != 39 || s.Digest == "" || took > 6*time.Second {
			t.Errorf("the run is %s at round %d, after %v", s.Status, s.Rounds, took)
		}
	})
}

// Another CPU would round a repair otherwise.
func TestAReplayMakesNoRepairAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		original, made := withSlowRepairs(t, repaired+crash)
		want, _ := original.complete(Options{Transport: Memory})
		again, madeAgain := withSlowRepairs(t, repaired+crash)
		again.replays = original.dir
		if got, _ := again.complete(Options{Transport: Memory}); got.Digest != want.Digest || made.Load() != 1 || madeAgain.Load() != 0 {
			t.Errorf("digest %s after %d repairs, want %s after none; the run made %d", got.Digest, madeAgain.Load(), want.Digest, made.Load())
		}
	})
}

func TestADamagedJournalIsSetAsideAndNotCutOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		x := newAttempt(t, repaired+"clock: realtime")
		ctx, cancel := context.WithTimeout(t.Context(), 4*time.Second)
		defer cancel()
		x.run(ctx, Options{Transport: Memory})
		path := filepath.Join(x.dir, result.JournalFile)
		damaged, err := os.ReadFile(path)
		testkit.NoError(t, err)
		damaged[len(damaged)/2] ^= 1
		testkit.NoError(t, os.WriteFile(path, damaged, 0o600))

		s, _ := x.complete(Options{Transport: Memory})
		aside, err := os.ReadFile(path + ".damaged-1")
		testkit.NoError(t, err)
		kept, err := os.ReadFile(path)
		testkit.NoError(t, err)
		if !slices.Equal(slices.Concat(kept[:len(damaged)-len(aside)], aside), damaged) || len(aside) < len(damaged)/2 {
			t.Errorf("of %d bytes, %d were set aside, and some were lost", len(damaged), len(aside))
		}
		if notes := strings.Join(s.Notes, " "); !strings.Contains(notes, "damaged after round") || !strings.Contains(notes, "journal.bin.damaged-1") {
			t.Errorf("the notes are %q", notes)
		}
		x.replayed(s)
	})
}

// This is for the race detector.
func TestAnObserverIsPlannedWhileAFaultIsAdded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		x := newAttempt(t, repaired)
		x.watch = meanwhile(time.Second, func(l *Live) {
			var adding sync.WaitGroup
			defer adding.Wait()
			adding.Go(func() { _, _ = l.addFault(t.Context(), AddFault{Fault: "{kind: delay, rounds: 2}"}) })
			if _, err := l.openObserver(t.Context(), ObserveRequest{Count: 3, Taps: "psi", Estimator: "auto", FromRound: 50, Level: 0.01}); err != nil {
				t.Error(err)
			}
		})
		if s, _ := x.complete(Options{Transport: Memory}); s.Faults == nil {
			t.Error("the fault was not added")
		}
	})
}
