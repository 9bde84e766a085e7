package psimesh_test

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/psimesh/psimesh"
	"github.com/psimesh/psimesh/internal/curve"
	"github.com/psimesh/psimesh/internal/testkit/scenarios"
)

func TestFaultsChangeTheTimeOfARoundAsWorkedOutByHand(t *testing.T) {
	// A frame has 320 bits, so without faults a round takes 10 + 20 + 2 ms.
	const base = "{graph: {kind: ring, agents: 6}, groups: {a: [0..2], b: [3..5]}, rounds: 120, network: {latency: 20ms, compute: 10ms, bandwidth: 160kbit/s}}"
	table := filepath.Join(t.TempDir(), "conditions.csv")
	const rows = "time (s),agent,source,target,latency_ms,bandwidth (kB/s),compute\n0,,0,1,900,,\n0.1,,1,0,normal,1,\n0.1,4,,,,,15ms\n"
	if err := os.WriteFile(table, []byte(rows), 0o666); err != nil {
		t.Fatal(err)
	}
	quoted, _ := json.Marshal(table)
	for faults, millis := range map[string]float64{
		"{kind: latency, time: 5ms}":                                     17,
		"{kind: latency, factor: 3, add: 1ms}":                           73,
		"{kind: latency, add: 100ms, links: [[a, b]], direction: out}":   82, // there and back
		"{kind: delay, time: 8ms}":                                       40,
		"{kind: bandwidth, rate: 10kbit/s, agents: [2]}":                 62,
		"{kind: bandwidth, factor: 0.1}, {kind: bandwidth, factor: 0.5}": 70,
		"{kind: access, uplink: 10kbit/s}":                               94,
		"{kind: access, downlink: 5kbit/s, agents: [1]}":                 95, // there and back
		"{kind: compute, factor: 10, agents: [3]}":                       100,
		"{kind: compute, time: 1ms}":                                     23,
		"{kind: compute, factor: 10, to: 1s}":                            32,
		"{kind: trace, file: " + string(quoted) + "}":                    70,
	} {
		if got := roundMillis(runInMemory(t, base, "faults=["+faults+"]")); math.Abs(got-millis) > 1e-4 {
			t.Errorf("under %s a round takes %g ms, want %g", faults, got, millis)
		}
	}
}

// firstFrom returns the first round that begins at a time or later, on the run's own axis.
func firstFrom(c curve.Curve, seconds float64) int {
	for _, p := range c {
		if p.Seconds >= seconds {
			return p.Round + 1
		}
	}
	return 0
}

func TestTimesHoldOnTheRunsOwnAxisAfterFaultsHaveChangedTheRounds(t *testing.T) {
	const text = `
graph: {kind: ring, agents: 8, reach: 2}
task: {kind: lms, dim: 13}
duration: 12s
trials: 3
network: {latency: {default: [5ms, 40ms]}, jitter: 3ms, compute: [5ms, 20ms], uplink: 400kbit/s, bandwidth: 100kbit/s}
faults:
  - {kind: compute, agents: [2], factor: 8, from: 1s, for: 2s}
  - {kind: crash, rolling: 2, from: 2s, for: 0.5s, repeat: 1s, state: lose}
  - {kind: bandwidth, factor: 0.2, agents: [5], for: 300ms, repeat: 1.1s}
  - {kind: churn, probability: 0.02, downtime: 3, from: 6s, to: 7s}
  - {kind: straggler, agents: [1], from_round: 50, for: 1s}
  - {kind: join, agents: [7], from: 0.7s}
  - {kind: loss, name: late, probability: 0.5, from: 10s, for: 1s}
`
	for _, keys := range []string{
		"seed=1", "pace=70ms; clock=simulated", "strategy.kind=gradient-tracking", "strategy.kind=admm", "strategy.kind=push-sum", "strategy.kind=median",
		"strategy={exchanges: 2, local_steps: 3}", "graph.peers=2", "graph={kind: star, agents: 8}; strategy={kind: fedavg, clients: 0.5}",
		"compression={kind: quantise, bits: 3}", "compression=top-k", "compression={kind: top-k, share: 0.3}; trials=16", "compression={kind: top-k, share: 0.3}; trials=21; trial_groups=2", "compression=random-k", "compression={kind: qsgd, bits: 3}", "coping.repair=off",
		"subspace={kind: laplacian, rank: 3}; strategy.step_size=0.001", "deadline=50ms", "strategy.kind=ad-psgd; network.compute=20ms",
	} {
		r := runInMemory(t, text, strings.Split(keys, "; ")...)
		s := r.Summary
		late := s.Faults.Faults[6]
		if from, to := firstFrom(r.Curve, 10), firstFrom(r.Curve, 11)-1; late.From != from || late.To != to || s.Rounds != firstFrom(r.Curve, 12)-1 {
			t.Errorf("%s: the loss acts %s, want %d to %d; %d rounds take %g s", keys, late.Rounds(), from, to, s.Rounds, s.SimulatedSeconds)
		}
		if notes := strings.Join(s.Notes, " "); strings.Contains(notes, "dry run") {
			t.Errorf("%s: %s", keys, notes)
		}
	}
}

func TestTheDryRunKeepsTheTimeOfRandomScenarios(t *testing.T) {
	shorter := func(scenarios.Scenario) string { return "duration=4s" }
	runDrawn(t, 12, scenarios.DrawFaultsInTime, shorter, func(r drawnRun) {
		notes := strings.Join(append(r.plain.Notes, r.varied.Notes...), " ")
		if strings.Contains(notes, "dry run") || r.varied.Status == "completed" && r.varied.Rounds != firstFrom(r.variedCurve, 4)-1 {
			t.Errorf("seed %d takes %v s in %d rounds: %s\n%s", r.seed, r.varied.SimulatedSeconds, r.varied.Rounds, notes, r.text)
		}
	})
}

func TestAGoalIsReachedWhenTheRecursionSays(t *testing.T) {
	// Two agents that keep 3/4 of their own value halve their distance, so the error falls by 6.02 dB in each round.
	const pair = "{graph: {kind: path, agents: 2}, task: average, weights: {rule: laplacian, lambda: 0.5}, rounds: 20, network: {latency: 30ms}}"
	first := curve.Decibels(runInMemory(t, pair, "weights={rule: identity}").Curve[0].MSD)
	for below, round := range map[float64]int{5: 1, 20: 4, 25: 5, 500: 0} {
		level, _ := json.Marshal(first - below)
		g := runInMemory(t, pair, "goal.msd_db="+string(level)).Summary.Goal
		if g.Reached != (round > 0) || g.Round != round || math.Abs(g.Seconds-0.03*float64(round)) > 1e-9 {
			t.Errorf("%v dB down: got %+v, want round %d", below, g, round)
		}
	}
	g := runInMemory(t, ring, "goal.msd_db=-5", "faults=[{kind: drift, jump: 10, from_round: 199}]").Summary.Goal
	if !g.Reached || *g.Kept || g.Seconds != 0 {
		t.Errorf("after a late jump in lockstep: %+v", g)
	}
}

func TestTimesThatCannotHoldAreRefused(t *testing.T) {
	for keys, want := range map[string]string{
		"faults=[{kind: compute, factor: 2}]":                                           "this run keeps no time",
		"network.latency=1ms; duration=9s; faults=[{kind: crash, count: 6, from: 1s}]":  "since no agent computes or sends; set clock: simulated with a pace",
		"network.latency=1ms; duration=9000h":                                           "rounds ahead",
		"strategy.kind=gossip; faults=[{kind: byzantine, count: 1, attack: dissensus}]": "asynchronous agents do not have",
		"deadline=1ms; network.latency=1ms; faults=[{kind: latency, add: 2s}]":          "rounds late",
		"goal.held_out_accuracy=0.9":                                                    "no such curve",
		"duration=1s":                                                                   "a time needs a pace",
	} {
		_, err := psimesh.Run(t.Context(), parse(t, ring, strings.Split(keys, "; ")...), psimesh.Options{Transport: "memory"})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", keys, err, want)
		}
	}
}
