package e2e

import (
	"strings"
	"testing"

	"github.com/psimesh/psimesh/coordinator/schedule"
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
	s := w.run("memory", timedFaults+rest, inMemory)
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
