package e2e

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/testkit"
)

const faultRing = "graph: {kind: ring, agents: 8}\nrounds: 400\ntrials: 20\n"

func TestFaultsOfRateZeroGiveTheDigestOfNone(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	zero := w.run("zero", faultRing+`faults:
  - {kind: loss, probability: 0}
  - {kind: loss, probability: 0, burst: 20}
  - {kind: delay, rounds: 0}
  - {kind: noise, variance: 0}
  - {kind: privacy, variance: 0}
  - {kind: churn, probability: 0}
  - {kind: time-varying, probability: 0}
  - {kind: crash, count: 0}
  - {kind: byzantine, count: 0}
  - {kind: drift, wander: 0}
`)
	if clean := w.run("clean", faultRing); zero.Digest != clean.Digest || zero.Messages.Dropped != 0 {
		t.Errorf("digest %s with %d dropped, want %s", zero.Digest, zero.Messages.Dropped, clean.Digest)
	}
}

func TestFaultsDropWhatWasAskedFor(t *testing.T) {
	t.Parallel()
	const frames = 16 * 400
	w := newWorkspace(t)
	for name, c := range map[string]struct {
		fault           string
		want, tolerance float64
	}{
		"fifth":   {"{kind: loss, probability: 0.2}", 0.2 * frames, 0.005 * frames},
		"all":     {"{kind: loss, probability: 1}", frames, 0},
		"first":   {"{kind: loss, probability: 1, from_round: 1, to_round: 1}", 16, 0},
		"one-way": {"{kind: cut, links: [[0, 1]], direction: out}", 400, 0},
	} {
		s := w.run(name, faultRing+"faults: ["+c.fault+"]")
		m, own := s.Messages, s.Faults.Faults[0].Dropped
		t.Logf("%s: dropped %d of %d", c.fault, m.Dropped, m.Dropped+m.Delivered)
		if math.Abs(float64(m.Dropped)-c.want) > c.tolerance || math.Abs(own-float64(m.Dropped)) > 0.5 || math.Abs(float64(m.Dropped+m.Delivered-frames)) > 1 {
			t.Errorf("%s: %+v, and %v by its own count; want %v of %d dropped", c.fault, m, own, c.want, frames)
		}
	}
}

func TestAOneWayCutLeavesTheOtherWayAlone(t *testing.T) {
	t.Parallel()
	const pair = "graph: {kind: path, agents: 2}\nrounds: 1\n"
	w := newWorkspace(t)
	w.run("clean", pair)
	w.run("alone", pair+"weights: {rule: identity}")
	const cut = "faults: [{kind: cut, links: [[0, 1]], direction: out}]\n"
	w.run("cut", pair+cut+"coping: {repair: off}")
	w.run("repaired", pair+cut)
	estimate := func(out string, agent int) string { return w.table(out, "estimates.csv")[agent]["w0"] }
	if estimate("cut", 0) != estimate("clean", 0) || estimate("cut", 1) != estimate("alone", 1) || estimate("cut", 1) == estimate("clean", 1) {
		t.Errorf("agent 0 should hear the first frame and agent 1 should not:\n%s", w.read("cut", "estimates.csv"))
	}
	// The columns sum to 1 only if the repair gives up both directions.
	if w.read("repaired", "estimates.csv") != w.read("alone", "estimates.csv") {
		t.Errorf("after the repair both should be alone:\n%s", w.read("repaired", "estimates.csv"))
	}
}

func TestFaultsOnWhatIsNotThereAreInputErrors(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.startRun("agent", faultRing+"faults:\n  - {kind: crash, agents: [3, 8]}").exits(2).says("agent.yaml:5:", `unknown agent "8"`)
	w.startRun("link", faultRing+"faults:\n  - {kind: loss, probability: 0.1, links: [[0, 4]]}").exits(2).says("link.yaml:5:", `no link from "0" to "4"`)
}

func TestCopingKeepsRankThreeNearTheCleanRun(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	edges := referenceGraph(t, "geo50")
	base := fmt.Sprintf("graph: {file: %q}\nrounds: 3000\ntrials: 8\ntask: {kind: lms, target: {kind: smooth}}\nsubspace: {kind: laplacian, rank: 3}\nweights: optimal\n", edges)
	const dead, late = "faults: [{kind: crash, agents: [3, 17, 40]}]\n", "faults: [{kind: delay, rounds: 1}]\n"
	w := newWorkspace(t)
	clean := *w.run("clean", base, inMemory).MSD
	for name, c := range map[string]struct {
		faults string
		margin float64
	}{
		"loss":    {"faults: [{kind: loss, probability: 0.3}]", 2},
		"delay1":  {late, 2},
		"delay3":  {"faults: [{kind: delay, rounds: 3}]", 2},
		"dead":    {dead, 2},
		"delay10": {"faults: [{kind: delay, rounds: 10}]", 6},
		"delay20": {"faults: [{kind: delay, rounds: 20}]", 6},
	} {
		msd := *w.run(name, base+c.faults, inMemory).MSD
		t.Logf("%s: %.1f dB, against %.1f dB clean", name, msd, clean)
		if !(msd <= clean+c.margin) {
			t.Errorf("%s ends more than %v dB above the clean run", name, c.margin)
		}
	}
	for name, faults := range map[string]string{"bare-delay": late, "bare-dead": dead} {
		s := w.startRun(name, base+faults+"coping: {missing: own, repair: off, damping: off}", inMemory).exits(3).says("diverged").summary()
		t.Logf("%s: %s", name, s.Error)
		if s.Status != result.Diverged || !strings.Contains(s.Error, "faults") {
			t.Errorf("%s is reported as %s: %s", name, s.Status, s.Error)
		}
	}
}

// everyFault has signed weights, so that they are redesigned, rebuilt locally and damped.
const everyFault = `
rounds: 300
trials: 3
graph: {kind: erdos-renyi, agents: 12, probability: 0.8}
task: {kind: lms, dim: 3, target: {kind: smooth}}
subspace: {kind: laplacian, rank: 2}
observer: {agents: 5, from_round: 20}
faults:
  - {kind: loss, probability: 0.2, burst: 5}
  - {kind: delay, rounds: [0, 3]}
  - {kind: noise, variance: 0.0001}
  - {kind: cut, agents: [0], direction: out, from_round: 10}
  - {kind: partition, from_round: 15, to_round: 120}
  - {kind: time-varying, probability: 0.1, every: 3, from_round: 25, to_round: 250}
  - {kind: crash, agents: [4], from_round: 5, to_round: 200, state: lose}
  - {kind: join, agents: [5], from_round: 150}
  - {kind: churn, probability: 0.01, downtime: 10, from_round: 25, to_round: 250}
  - {kind: straggler, agents: [6]}
  - {kind: byzantine, agents: [7], attack: nan}
  - {kind: byzantine, agents: [8], attack: noise, scale: 0.1}
  - {kind: privacy, variance: 0.0001, distribution: laplace}
  - {kind: drift, jump: 0.5, wander: 0.001, from_round: 8}
  - {kind: trace, file: outages.csv, repeat: 70}
`

// everyFaultInTime adds those that need a run that keeps time.
const everyFaultInTime = everyFault + `  - {kind: latency, add: 30ms, from: 1s, for: 1s, repeat: 3s}
  - {kind: bandwidth, rate: 5kbit/s, agents: [1]}
  - {kind: access, uplink: 20kbit/s, count: 2}
  - {kind: compute, factor: 4, rolling: 3, for: 2s}
network: {latency: 20ms, compute: 10ms}
`

func TestEveryFaultAtOnceHasOneDigestAnywhere(t *testing.T) {
	t.Parallel()
	for _, kind := range fault.Kinds.Names() {
		if !strings.Contains(everyFaultInTime, "{kind: "+kind+",") {
			t.Errorf("the scenario has no %s", kind)
		}
	}
	w := newWorkspace(t)
	w.write("outages.csv", "from_round,to_round,agent,state,loss\n30,40,9,down,\n35,60,10,,0.5\n")
	reference := w.run("nats", everyFault)
	runs := map[string]*result.Summary{
		"memory": w.run("memory", everyFault, inMemory),
		"three":  w.run("three", everyFault, "--processes", "3"),
		"each":   w.run("each", everyFault, "--processes", "each"),
	}
	killed := w.startRun("killed", everyFault, "--processes", "2", "--set", "pace=15ms", "--checkpoint-every", "100ms")
	w.awaitCheckpoint("killed")
	eventually(t, "the faults to start", func() bool { return strings.Contains(w.read("killed", "events.jsonl"), "churn starts") })
	w.killChild("killed", "host 1")
	if runs["killed"] = killed.exits(0).summary(); *runs["killed"].Recoveries == 0 {
		t.Error("no recovery was counted")
	}
	timed := w.run("timed", everyFaultInTime, inMemory)
	w.run("timed-three", everyFaultInTime, "--processes", "3")
	if w.sameResults("timed-three", "timed"); timed.Digest != reference.Digest || strings.Contains(strings.Join(timed.Notes, " "), "dry run") {
		t.Errorf("the simulated clock gives the digest %s, and the notes %q", timed.Digest, timed.Notes)
	}
	for out, s := range runs {
		w.sameResults(out, "nats")
		if !reflect.DeepEqual(s.Faults, reference.Faults) {
			t.Errorf("%s measures other faults:\n%q\n%q", out, s.Faults.Lines(), reference.Faults.Lines())
		}
	}
}

func TestADelayInRealUnitsIsWatchedLikeOneInRounds(t *testing.T) {
	t.Parallel()
	const text = "{pace: 1ms, rounds: 200, graph: {kind: ring, agents: 6}, observer: {from_round: 20}, faults: [{kind: delay, %s}]}"
	w := newWorkspace(t)
	timed, counted := w.run("timed", fmt.Sprintf(text, "time: 2500us")), w.run("counted", fmt.Sprintf(text, "rounds: 2"))
	if timed.Digest != counted.Digest || w.read("timed", "links.csv") != w.read("counted", "links.csv") {
		t.Errorf("digest %s, want %s, and the same links", timed.Digest, counted.Digest)
	}
}
