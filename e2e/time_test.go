//go:build unix

package e2e

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

const timedBase = `
seed: 5
rounds: forever
trials: 3
graph: {kind: erdos-renyi, agents: 9, probability: 0.5}
observer: {agents: 5, from_round: 20}
network: {latency: {default: [5ms, 40ms]}, jitter: 5ms, uplink: 1Mbit/s, compute: [10ms, 30ms]}
`

// timedScenarios has one of each way in which a network bears on a run.
var timedScenarios = map[string]string{
	"waiting":  timedBase,
	"deadline": timedBase + "deadline: 45ms\n",
	"asynchronous": timedBase + `strategy: ad-psgd
faults:
  - {kind: loss, probability: 0.1, burst: 3}
  - {kind: delay, rounds: [0, 9], from_round: 10}
  - {kind: crash, agents: [4], from_round: 30, to_round: 40, state: lose}
`,
}

// sameTimeAxis compares a run with undisturbed ones of as many rounds, on both transports.
func (w *workspace) sameTimeAxis(out, scenario string) {
	w.t.Helper()
	curve := w.table(out, "curves.csv")
	if last := curve[len(curve)-1].number("seconds"); !(last > curve[0].number("seconds")) || last != w.storedSummary(out).SimulatedSeconds {
		w.t.Errorf("the curve ends at %g s, and the summary at %g", last, w.storedSummary(out).SimulatedSeconds)
	}
	for _, transport := range []string{"memory", "nats"} {
		w.run(transport, scenario, "--transport", transport, "--set", "rounds="+strconv.Itoa(w.ending(out).Rounds))
		w.sameResults(out, transport)
	}
}

func TestOneTimeAxisThroughKillsResumeAndReplay(t *testing.T) {
	t.Parallel()
	for name, scenario := range timedScenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorkspace(t)
			run := w.startRun("out", scenario, "--processes", "3", frequentCheckpoints)
			w.awaitProgress("out")
			w.killChild("out", "host 1")
			w.awaitProgress("out")
			run.kill()
			w.awaitNoChildren("out")
			run = w.start("resume", "out", "--processes", "2", frequentCheckpoints)
			w.awaitProgress("out")
			run.finish()
			w.sameTimeAxis("out", scenario)
			w.start("replay", "out", "--out=again").exits(0)
			w.sameResults("again", "out")
		})
	}
}

func TestContainersKeepTheTimeAxisThroughAKill(t *testing.T) {
	s := newStack(t, currentCompose)
	s.up(timedScenarios["asynchronous"], "--hosts=2")
	s.awaitProgress(latest)
	s.kill("host-1")
	s.restart("host-1")
	s.awaitProgress(latest)
	s.interrupt()
	s.ends("coordinator")
	s.sameTimeAxis(latest, timedScenarios["asynchronous"])
}

func TestARunFolderKeepsItsNetwork(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("data/rtt.csv", "0,20,90\n22,0,70\n94,72,0\n")
	w.write("other/rtt.csv", "0,1,2\n1,0,3\n2,3,0\n")
	for name, keys := range map[string]string{"waiting": "", "deadline": "deadline: 40ms", "gossip": "strategy: gossip"} {
		w.run(name, keys+`
graph: {kind: complete, agents: 3}
groups: {slow: [0, 1]}
rounds: 60
network:
  latency: {file: data/rtt.csv, unit: ms, round_trip: true, between: {slow: {slow: [1ms, 9ms]}}}
  bandwidth: {file: other/rtt.csv, unit: kB/s}
  jitter: 1.5ms
  uplink: {default: 1.1Mbit/s, slow: [10kbit/s, 20kbit/s]}
  compute: {default: 10ms, slow: 25ms}
  frame_bytes: 30
`)
	}
	w.write("data/rtt.csv", "gone")
	w.write("other/rtt.csv", "gone")
	for _, name := range []string{"waiting", "deadline", "gossip"} {
		w.start("run", filepath.Join(name, "scenario.yaml"), "--out", name+"-again").exits(0)
		if w.ending(name) != w.ending(name+"-again") || w.read(name, "curves.csv") != w.read(name+"-again", "curves.csv") {
			t.Errorf("this scenario gives another run:\n%s", w.read(name, "scenario.yaml"))
		}
	}
}

// However loaded the machine is, no frame can be sooner than the network lets it.
func TestANetworkShapesARunOnTheWallClock(t *testing.T) {
	t.Parallel()
	const base = "{clock: realtime, pace: 20ms, rounds: 60, graph: {kind: ring, agents: 6}, network: {latency: 50ms, compute: 20ms}}"
	w := newWorkspace(t)
	for name, flags := range map[string][]string{"atc": nil, "ad-psgd": {"--set", "network.compute=40ms"}} {
		s := w.run(name, base, append(flags, "--set", "strategy.kind="+name, "--processes", "2")...)
		if m := s.Messages; m.Delivered == 0 || m.Dropped > 0 || name == "atc" && m.Late != m.Delivered || s.SimulatedSeconds > 0 {
			t.Errorf("%s: %+v in %g simulated seconds", name, m, s.SimulatedSeconds)
		}
		w.start("replay", name, "--out", name+"-again").exits(0).says("the digest matches")
	}
}

func TestFaultsAndTracesOfAsynchronousAgentsWhileTheyRun(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	run := w.startRun("out", "{rounds: forever, pace: 2ms, graph: {kind: ring, agents: 4}, strategy: gossip-learning, network: {compute: 8ms}}", frequentCheckpoints)
	w.awaitProgress("out")
	w.start("fault", "add", "--run=out", "{kind: loss, probability: 1, agents: [3]}").exits(0)
	logs := w.start("logs", "--run=out", "--trace=0")
	eventually(t, "agent 0 to hear agent 1", func() bool { return strings.Contains(logs.stdout.String(), "fresh=[1]") })
	w.awaitProgress("out")
	run.finish()
	if s := w.storedSummary("out"); s.Messages.Dropped == 0 || s.Faults.Faults[0].Dropped != float64(s.Messages.Dropped) {
		t.Errorf("%d messages were dropped, and the fault has %+v", s.Messages.Dropped, s.Faults.Faults[0])
	}
	w.start("replay", "out", "--out=again").exits(0).says("the digest matches")
}
