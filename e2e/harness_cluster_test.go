package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/psimesh/psimesh/internal/testkit"
)

// clusterScenario has state of every sort to lose: trials, delay queues, repaired weights and an observer.
const clusterScenario = `
seed: 5
rounds: 600
trials: 3
graph: {kind: erdos-renyi, agents: 9, probability: 0.5}
observer: {agents: 5, from_round: 20}
faults:
  - {kind: loss, probability: 0.1}
  - {kind: delay, rounds: 2, from_round: 10}
  - {kind: crash, agents: [4], from_round: 30, to_round: 40}
`

// endlessScenario goes on until it is stopped, so that no disturbance can come too late.
var endlessScenario = strings.Replace(clusterScenario, "rounds: 600", "rounds: forever\npace: 4ms", 1)

// slowScenario takes half a minute, unless its pace is removed.
const slowScenario = clusterScenario + "pace: 50ms\n"

// roundAfterFaults is past all that the scenarios above schedule.
const roundAfterFaults = 50

// removePace takes the pace off a run that is to be resumed.
func (w *workspace) removePace(out string) {
	w.t.Helper()
	w.write(filepath.Join(out, "scenario.yaml"), regexp.MustCompile(`(?m)^pace:.*$`).ReplaceAllString(w.read(out, "scenario.yaml"), ""))
}

// checkpoints returns the paths of a run's checkpoints, the oldest first.
func (w *workspace) checkpoints(out string) []string {
	paths, _ := filepath.Glob(w.path(out, "checkpoints", "*.checkpoint")) // the pattern is sound
	return paths
}

// awaitCheckpoint waits until the run in out has a checkpoint on disk.
func (w *workspace) awaitCheckpoint(out string) {
	w.t.Helper()
	eventually(w.t, "a checkpoint in "+out, func() bool { return len(w.checkpoints(out)) > 0 })
}

// savedRound is that of the latest checkpoint, or 0.
func (w *workspace) savedRound(out string) (round int) {
	for _, path := range w.checkpoints(out) {
		round, _ = strconv.Atoi(strings.TrimSuffix(filepath.Base(path), ".checkpoint"))
	}
	return round
}

// awaitProgress waits for two further checkpoints: the first may have been under way already.
func (w *workspace) awaitProgress(out string) {
	w.t.Helper()
	for range 2 {
		past := max(w.savedRound(out), roundAfterFaults)
		eventually(w.t, fmt.Sprintf("a checkpoint past round %d in %s", past, out), func() bool { return w.savedRound(out) > past })
	}
}

// awaitEvents waits until a run has recorded a phrase so many times.
func (w *workspace) awaitEvents(out, phrase string, times int) {
	w.t.Helper()
	eventually(w.t, fmt.Sprintf("%q in the events of %s", phrase, out), func() bool {
		return strings.Count(w.readIfThere(out, "events.jsonl"), phrase) >= times
	})
}

type ending struct {
	Status, Digest     string
	Rounds, Recoveries int
}

func (w *workspace) ending(out string) (e ending) {
	w.t.Helper()
	testkit.NoError(w.t, json.Unmarshal([]byte(w.read(out, "summary.json")), &e))
	return e
}

// sameResults demands that two runs completed, with the same digest and tables.
func (w *workspace) sameResults(out, reference string) {
	w.t.Helper()
	got, want := w.ending(out), w.ending(reference)
	if got.Status != "completed" || got.Digest == "" || got.Digest != want.Digest {
		w.t.Errorf("%s ended as %+v, and %s as %+v", out, got, reference, want)
	}
	for _, name := range []string{"curves.csv", "links.csv", "estimates.csv"} {
		if w.read(out, name) != w.read(reference, name) {
			w.t.Errorf("%s differs between %s and %s", name, out, reference)
		}
	}
}

// sameAsInOneProcess compares a run of one of the scenarios above with an undisturbed one of as many rounds.
func (w *workspace) sameAsInOneProcess(out string) {
	w.t.Helper()
	plain := newWorkspace(w.t)
	plain.run("plain", clusterScenario, "--set", "rounds="+strconv.Itoa(w.ending(out).Rounds), inMemory)
	reference, err := filepath.Rel(w.dir, plain.path("plain"))
	testkit.NoError(w.t, err)
	w.sameResults(out, reference)
}

var portsTried atomic.Int64

// unusedAddress is on loopback, and below the ports that the system hands out,
// so that it stays free while a server is restarted.
func unusedAddress(t *testing.T) string {
	t.Helper()
	const first, ports = 20000, 12000
	for range ports {
		address := fmt.Sprintf("127.0.0.1:%d", first+(int64(os.Getpid())*100+portsTried.Add(1))%ports)
		if listener, err := net.Listen("tcp", address); err == nil {
			testkit.NoError(t, listener.Close())
			return address
		}
	}
	t.Fatal("no port is free")
	return ""
}

// frequentCheckpoints makes checkpoints come as fast as tests want them.
const frequentCheckpoints = "--checkpoint-every=100ms"
