package e2e

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/examples"
	"github.com/psimesh/psimesh/internal/testkit"
)

const (
	timedFaults = `
graph: {kind: ring, agents: 9, reach: 2}
groups: {eu: [0..2], us: [3..5]}
trials: 2
faults:
  - {kind: crash, name: restart, agents: [eu], rolling: 1, from: 20ms, for: 10ms, repeat: 30ms, state: lose}
  - {kind: loss, name: flap, probability: 0.5, links: [[eu, us]], for: 7ms, repeat: 25ms}
  - {kind: partition, hosts: [2], of: 3, direction: out, from: 150ms, to: 0.18s}
  - {kind: trace, file: outages.csv}
`
	outages = "from,for,agent,loss,state\n10ms,40ms,7,30%,\n0.1s,20ms,us,,down\n"
)

func TestFaultsInTimeGiveOneDigestOnAnyPlacement(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("outages.csv", outages)
	const rest = "pace: 1ms\nduration: 0.2s\nexpect: {faults.restart.agent_rounds_out: 30, faults.partition.from_round: 151}\n"
	s := w.run("memory", timedFaults+rest, "--transport", "memory")
	if apart := w.run("apart", timedFaults+rest, "--processes", "2"); s.Rounds != 200 || apart.Digest != s.Digest {
		t.Errorf("%d rounds give the digests %s and %s", s.Rounds, s.Digest, apart.Digest)
	}
	if stored := w.read("apart", "scenario.yaml"); strings.Contains(stored, "hosts") || !strings.Contains(stored, `["6", "7", "8"]`) {
		t.Errorf("the host should be stored as its agents:\n%s", stored)
	}
	w.start("replay", "apart").exits(0)
	w.startRun("longer", timedFaults+rest, "--set", "faults.restart.for=20ms", "--set", "rounds=160").exits(1).says("faults.restart.agent_rounds_out", "60")
	w.startRun("typo", timedFaults+rest, "--set", "expect.faults.restrat.cost_db.max=1").exits(2).says(`did you mean "restart"`)
	w.startRun("unpaced", timedFaults).exits(2).says("unpaced.yaml:6:", "a time needs a pace")
}

func TestLiveFaultsInTimeSurviveAKillAndReplay(t *testing.T) {
	t.Parallel()
	for _, clock := range []string{"lockstep", "realtime"} {
		t.Run(clock, func(t *testing.T) {
			t.Parallel()
			w := newWorkspace(t)
			w.write("outages.csv", outages)
			first := w.startRun("live", timedFaults+"rounds: forever\npace: 5ms\nclock: "+clock, "--processes", "2")
			w.awaitLiveRound(1)
			host := liveFault[schedule.Window](w, "add", "crash", "hosts=1", "--for", "50ms")
			if host.To != host.From+9 || host.Where != `agents "5", "6", "7", "8"` {
				t.Errorf("the second of two hosts, for ten rounds, became %v", host)
			}
			w.write("more.csv", "round,source,target,delay (rounds)\n1,0,1,2\n9,0,1,0\n")
			trace := liveFault[schedule.Window](w, "add", "trace", "file=more.csv", "repeat=12")
			w.write("more.csv", "gone")
			w.awaitLiveRound(trace.From + 30)
			first.kill()

			second := w.start("resume", "live")
			w.awaitLiveRound(trace.From + 40)
			w.awaitLiveRound(liveFault[[]schedule.Window](w, "rm", "flap")[0].To + 10)
			second.finish()
			if effect := w.storedSummary("live").Faults.Faults[5]; effect.Name != "trace-2" || effect.MeanDelay != 2 {
				t.Errorf("the live trace did %+v", effect)
			}
			w.start("replay", "live").exits(0)
		})
	}
}

func TestALiveFaultMovesTheRoundsOfLaterOnesButNotTheirTimes(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	run := w.startRun("live", "graph: {kind: ring, agents: 4}\nrounds: forever\nnetwork: {compute: 10ms}", "--processes", "2")
	w.awaitLiveRound(1)
	w.start("pause", "--run", "live").exits(0)
	marker := liveFault[schedule.Window](w, "add", "noise", "variance=0", "--for", "1")
	later := liveFault[schedule.Window](w, "add", "cut", "agents=1", fmt.Sprintf("from=%dms", 10*(marker.From+999)), "for=1s")
	slow := liveFault[schedule.Window](w, "add", "compute", "factor=5", fmt.Sprintf("from_round=%d", marker.From+500), "--for", "2s")
	if later.From != marker.From+1000 || slow.To != slow.From+39 {
		t.Errorf("after %v came %v, and %v", marker, later, slow)
	}
	run.kill()
	run = w.start("resume", "live")
	w.awaitLiveRound(later.To + 10)
	run.finish()
	// Two seconds now hold 40 rounds, and not 200.
	s := w.storedSummary("live")
	if cut := s.Faults.Faults[1]; cut.From != later.From-160 || cut.Dropped != 400 || strings.Contains(strings.Join(s.Notes, " "), "dry run") {
		t.Errorf("%v became %q, with the notes %q", later, s.Faults.Lines(), s.Notes)
	}
	w.start("replay", "live", "--transport", "memory").exits(0)
}

func TestRegionsSlowDevicesARestartAndAFlappingLinkTakeFewLines(t *testing.T) {
	t.Parallel()
	if text, _ := examples.Text("time-regions"); strings.Count(text, "\n") >= 25 {
		t.Errorf("the example has %d lines", strings.Count(text, "\n"))
	}
	w := newWorkspace(t)
	w.start("check", "time-regions").exits(0).says("takes 116 ms", "the link between")
	s := w.start("run", "time-regions", "--out", "out", "--json").exits(0).summary()
	rows := w.table("out", "curves.csv")
	// Each window opens with the first round that begins at its time or later.
	opened := map[string]float64{}
	for line := range strings.Lines(w.read("out", "events.jsonl")) {
		var event schedule.Event
		testkit.NoError(t, json.Unmarshal([]byte(line), &event))
		if event.Kind != schedule.EventStart {
			continue
		}
		want := map[string]float64{"restart": 25 + 2*opened["restart"], "flap": 5 + 10*opened["flap"]}[event.Fault]
		if begins, before := rows[event.Round-2].number("seconds"), rows[event.Round-3].number("seconds"); begins < want || before >= want {
			t.Errorf("%s begins at %v s, want %v", event.Message, begins, want)
		}
		opened[event.Fault]++
	}
	if opened["restart"] != 8 || opened["flap"] != 6 || math.Abs(s.SimulatedSeconds-60) > 0.2 || !s.Goal.Reached {
		t.Errorf("%v windows opened in %v s, and the goal is %+v", opened, s.SimulatedSeconds, s.Goal)
	}
}

func TestAsynchronousAgentsReachTheGoalSoonerBesideASlowOne(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	runs := w.start("run", "time-slow-agent", "--json", "--transport", "memory").exits(0).compared().Runs
	for _, r := range runs[1:] {
		if got, synchronous := r.Summary.Goal.Seconds, runs[0].Summary.Goal.Seconds; got == 0 || synchronous < 5*got {
			t.Errorf("%s takes %v s, and atc %v", r.Case, got, synchronous)
		}
	}
	// The smallest step ends lowest in the long run, and the largest never gets there.
	w.start("run", "time-slow-agent", "--case", "atc", "--sweep", "strategy.step_size=0.02,0.05,0.3", "--set", "best=strategy.step_size",
		"--set", "goal.msd_db=-22", "--set", "expect.goal.seconds.max=10", "--transport", "memory").exits(0).says("atc   0.05", "the best goal.seconds")
}
