package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
)

// children returns the ids of the processes that the run in out has started for
// a member, such as "host 1" or "the observer", the oldest first. With no member
// it returns those of all.
func (w *workspace) children(out, member string) (pids []int) {
	data, _ := os.ReadFile(w.path(out, "logs.jsonl")) // there may be none yet
	for line := range strings.Lines(string(data)) {
		var entry struct {
			Message, Member string
			PID             int
		}
		if json.Unmarshal([]byte(line), &entry) == nil && entry.Message == "started a process" && (member == "" || entry.Member == member) {
			pids = append(pids, entry.PID)
		}
	}
	return pids
}

// child waits until a member has a process, and returns the latest.
func (w *workspace) child(out, member string) *os.Process {
	w.t.Helper()
	var pids []int
	eventually(w.t, "a process for "+member, func() bool {
		pids = w.children(out, member)
		return len(pids) > 0
	})
	child, err := os.FindProcess(pids[len(pids)-1])
	must(w.t, err)
	return child
}

// killChild is kill -9 for a member of a run with --processes. It returns once
// the launcher has started another. The run must last that long: give it a pace.
func (w *workspace) killChild(out, member string) {
	w.t.Helper()
	victim := w.child(out, member)
	must(w.t, victim.Kill())
	eventually(w.t, "another process for "+member, func() bool {
		pids := w.children(out, member)
		return pids[len(pids)-1] != victim.Pid
	})
}

// clusterScenario has state of every sort to lose: trials, delay queues, repaired weights and an observer.
const clusterScenario = `
seed: 5
rounds: 600
trials: 3
graph: {kind: erdos-renyi, agents: 9, probability: 0.5}
observer: {agents: 5, from_round: 20}
faults:
  - {kind: loss, probability: 0.1}
  - {kind: delay, rounds: 2, from_round: 50, to_round: 500}
  - {kind: crash, agents: [4], from_round: 150, to_round: 400}
`

// sameResults demands that two runs left the same digest and tables.
func (w *workspace) sameResults(out, reference string) {
	w.t.Helper()
	digest := func(dir string) string {
		var s struct{ Status, Digest string }
		must(w.t, json.Unmarshal([]byte(w.read(dir, "summary.json")), &s))
		if s.Status != "completed" || s.Digest == "" {
			w.t.Fatalf("the run in %s is %s, with the digest %q", dir, s.Status, s.Digest)
		}
		return s.Digest
	}
	if got, want := digest(out), digest(reference); got != want {
		w.t.Errorf("%s has the digest %s, and %s has %s", out, got, reference, want)
	}
	for _, name := range []string{"curves.csv", "links.csv", "estimates.csv"} {
		if w.read(out, name) != w.read(reference, name) {
			w.t.Errorf("%s differs between %s and %s", name, out, reference)
		}
	}
}

func TestKilledChildrenChangeNothing(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.run("one", clusterScenario)
	run := w.startRun("killed", clusterScenario, "--processes", "3", "--set", "pace=10ms", "--checkpoint-every", "100ms")
	w.awaitCheckpoint("killed")
	w.killChild("killed", "host 1")
	w.killChild("killed", "the observer")
	if s := run.exits(0).summary(); *s.Recoveries == 0 {
		t.Error("no recovery was counted")
	}
	w.sameResults("killed", "one")
}
