package simulation

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/testkit"
	"github.com/psimesh/psimesh/proto"
)

// withoutFailures returns a world in which nothing goes wrong.
func withoutFailures(x experiment, seed uint64) *world {
	return &world{
		experiment: x, random: rand.New(rand.NewPCG(seed, 1)), now: time.Unix(0, 0), maxMessage: 1 << 20, maxDelay: 500 * time.Microsecond,
	}
}

// withFailures returns one that has begun, and has its failures ahead.
func withFailures(x experiment, seed uint64) *world {
	w := withoutFailures(x, seed)
	w.lossRate = pick(w.random, 0, 0.01, 0.1)
	w.maxMessage = pick(w.random, 1<<20, proto.HeaderSize+40)
	w.joinWithin = pick(w.random, time.Millisecond, time.Second)
	w.startCoordinator(1 + w.random.IntN(maxHosts))
	w.injectFailures(w.random.IntN(12))
	return w
}

// differ names the first part of two outcomes that is not the same to the bit.
func differ(got, want result.Outcome) error {
	for _, part := range []struct {
		name      string
		got, want any
	}{
		{"status", got.Status, want.Status}, {"digest", result.Digest(got.Finals), result.Digest(want.Finals)},
		{"curve", got.Curve, want.Curve}, {"counts", got.Finals, want.Finals},
	} {
		if got, want := fmt.Sprint(part.got), fmt.Sprint(part.want); got != want {
			return fmt.Errorf("the %s differs:\n%.2000s\nwant\n%.2000s", part.name, got, want)
		}
	}
	return nil
}

func simulateLockstep(seed uint64, sabotage func(*proto.Order)) (*world, error) {
	return matchUndisturbedRun(drawExperiment(rand.New(rand.NewPCG(seed, 0)), false), seed, sabotage)
}

// matchUndisturbedRun demands the results of an undisturbed run with the same faults.
func matchUndisturbedRun(x experiment, seed uint64, sabotage func(*proto.Order)) (*world, error) {
	broken := x
	broken.sabotage = sabotage
	w := withFailures(broken, seed)
	got, err := w.run()
	if err != nil {
		return w, err
	}
	clean := withoutFailures(x, seed)
	clean.disk = disk{plan: w.disk.plan, faults: w.disk.faults}
	clean.startCoordinator(1)
	want, err := clean.run()
	if err == nil && !bytes.Equal(got.Estimate, want.Estimate) {
		err = errors.New("the observer's estimate differs")
	}
	return w, errors.Join(err, differ(got, want))
}

func simulateRealtime(seed uint64) (*world, error) {
	return matchReplay(drawExperiment(rand.New(rand.NewPCG(seed, 0)), true), seed)
}

// matchReplay demands that the journal gives the run's results again.
func matchReplay(x experiment, seed uint64) (*world, error) {
	w := withFailures(x, seed)
	got, err := w.run()
	if err != nil {
		return w, err
	}
	past, err := w.replay(w.coordinator.plan)
	if err != nil {
		return w, err
	}
	past.Stats.Finish(past.Round)
	return w, differ(got, result.Outcome{Status: got.Status, Finals: past.Finals, Curve: past.Stats.Curve.Curve()})
}

// eachSeed tries a few seeds, or those of PSIMESH_SEEDS, such as 1..1000.
func eachSeed(t *testing.T, simulate func(seed uint64) (*world, error)) {
	t.Parallel()
	first, last := uint64(1), testkit.Size[uint64](10, 60)
	if seeds := os.Getenv("PSIMESH_SEEDS"); seeds != "" {
		if _, err := fmt.Sscanf(seeds, "%d..%d", &first, &last); err != nil {
			t.Fatalf("PSIMESH_SEEDS is not like 1..1000: %v", err)
		}
	}
	recoveries, changed := 0, 0
	for seed := first; seed <= last; seed++ {
		w, err := simulate(seed)
		if err != nil {
			t.Fatalf("PSIMESH_SEEDS=%d..%[1]d: %v\n%s", seed, err, w.text)
		}
		recoveries += w.outcome.Recoveries
		if w.disk.faults != nil {
			changed++
		}
	}
	t.Logf("%d seeds: %d processes were replaced, and %d runs had their faults changed", last-first+1, recoveries, changed)
}

func TestNoTroubleChangesARunInLockstep(t *testing.T) {
	eachSeed(t, func(seed uint64) (*world, error) { return simulateLockstep(seed, nil) })
}

// This seed restores a straggler on a sequence of graphs, in a round that it sits out.
func TestAnIdleAgentCountsTheBytesOfItsRoundsGraph(t *testing.T) {
	w, err := simulateLockstep(660, nil)
	if err != nil {
		t.Error(err)
	}
	if !strings.Contains(w.text, "one_peer") || !strings.Contains(w.text, "straggler") {
		t.Errorf("the seed now draws another case:\n%s", w.text)
	}
}

func TestEveryRunOnTheWallClockReplays(t *testing.T) { eachSeed(t, simulateRealtime) }

func TestWithoutTroubleTheWallClockEqualsLockstep(t *testing.T) {
	eachSeed(t, func(seed uint64) (*world, error) {
		x := drawExperiment(rand.New(rand.NewPCG(seed, 0)), true)
		w := withoutFailures(x, seed)
		w.startCoordinator(1 + w.random.IntN(maxHosts))
		got, err := w.run()
		if err != nil || got.Status == result.Diverged { // the wall clock cannot go back to the very round
			return w, err
		}
		x.text = strings.Replace(x.text, "clock: realtime", "", 1)
		clean := withoutFailures(x, seed)
		clean.startCoordinator(1)
		want, err := clean.run()
		if err == nil && result.Digest(got.Finals) != result.Digest(want.Finals) {
			err = errors.New("the digest differs")
		}
		return w, err
	})
}

func TestOneSeedGivesOneHistory(t *testing.T) {
	for seed := range uint64(5) {
		first, err := simulateRealtime(seed)
		second, _ := simulateRealtime(seed)
		if err != nil || first.events != second.events || !bytes.Equal(first.disk.journal, second.disk.journal) {
			t.Errorf("seed %d: %d events and then %d, with error %v", seed, first.events, second.events, err)
		}
	}
}

func TestTheSimulationFindsARecoveryThatIsBroken(t *testing.T) {
	t.Parallel()
	for name, sabotage := range map[string]func(*proto.Start){
		"the changes in force are forgotten": func(s *proto.Start) { s.Changes = nil },
		"one state is lost": func(s *proto.Start) {
			if len(s.States) > 0 {
				s.States = slices.Concat([][]byte{nil}, s.States[1:])
			}
		},
	} {
		found := false
		for seed := uint64(1); seed <= 100 && !found; seed++ {
			_, err := simulateLockstep(seed, func(order *proto.Order) {
				if order.Start != nil {
					sabotage(order.Start)
				}
			})
			found = err != nil && strings.Contains(err.Error(), "differs")
		}
		if !found {
			t.Errorf("no seed showed it when %s", name)
		}
	}
}

func TestHostsAreNotBlamedForABrokerThatWasAway(t *testing.T) {
	const text = "{clock: realtime, pace: 100ms, rounds: 140, graph: {kind: regular, agents: 12, degree: 4}}"
	for seed := range uint64(10) {
		w := withoutFailures(experiment{text: text, joinWithin: time.Millisecond}, seed)
		w.startCoordinator(3)
		w.after(3*time.Second, func() {
			w.brokerUpAt = w.now.Add(3 * time.Second)
			for _, p := range w.processes {
				p.cutUntil = w.brokerUpAt.Add(w.upTo(time.Second))
			}
		})
		outcome, err := w.run()
		if err != nil {
			t.Fatal(err)
		}
		if d := outcome.Timing.Disruptions; w.disk.faults != nil || len(d) != 1 || d[0].Kind != "late" {
			t.Errorf("seed %d: faults %v, disruptions %v", seed, w.coordinator.plan.Schedule.List(), d)
		}
	}
}

func TestARealOutageCannotBeEndedByHand(t *testing.T) {
	w := withoutFailures(experiment{text: "{clock: realtime, pace: 100ms, rounds: 140, graph: {kind: ring, agents: 12}}", joinWithin: time.Millisecond}, 1)
	w.startCoordinator(3)
	c := w.coordinator
	w.after(2*time.Second, func() { w.process(1).dead = true })
	w.after(6*time.Second, func() {
		if _, err := c.plan.Schedule.Remove([]string{"outage-host-1-1"}, c.saveFaults); err == nil || !strings.Contains(err.Error(), "when host 1 is back") {
			t.Errorf("ending it by name: %v", err)
		}
		endFaults(w)
	})
	_, err := w.run()
	if faults := c.plan.Schedule.List(); err != nil || len(faults) != 1 || faults[0].To != 0 {
		t.Errorf("faults %v, with error %v", faults, err)
	}
}

func TestAHostThatSleptDidNotKeepThePeriod(t *testing.T) {
	w := withoutFailures(experiment{text: "{clock: realtime, pace: 5ms, rounds: 1500, graph: {kind: ring, agents: 6}}", joinWithin: time.Millisecond}, 1)
	w.startCoordinator(1)
	w.after(time.Second, func() { w.process(0).pausedUntil = w.now.Add(8 * time.Second) })
	outcome, err := w.run()
	if err != nil {
		t.Fatal(err)
	}
	if timing := outcome.Timing; timing.Kept || timing.SkippedShare < 0.85 || timing.SkippedShare > 0.9 {
		t.Errorf("%+v", timing)
	}
}

func TestASlowNetworkIsSentNoFrameTwice(t *testing.T) {
	w := withoutFailures(experiment{text: "{rounds: 20, graph: {kind: ring, agents: 8}}", joinWithin: time.Millisecond}, 1)
	w.latency = 300 * time.Millisecond
	w.startCoordinator(4)
	if outcome, err := w.run(); err != nil || outcome.Resent > 0 {
		t.Errorf("%d frames were sent again, with error %v", outcome.Resent, err)
	}
}

func TestTheChangesKeptForARollbackAreBounded(t *testing.T) {
	const text = "{rounds: 700, task: {dim: 1}, graph: {kind: regular, agents: 100, degree: 8}, faults: [{kind: time-varying, probability: 0.2}]}"
	w := withoutFailures(experiment{text: text, joinWithin: time.Millisecond}, 1)
	w.startCoordinator(1)
	w.coordinator.machine.CheckpointPeriod = time.Hour
	if _, err := w.run(); err != nil || w.disk.checkpoint.Round < 200 {
		t.Errorf("70,000 changes forced a checkpoint at round %d, with error %v", w.disk.checkpoint.Round, err)
	}
}
