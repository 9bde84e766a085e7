//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/psimesh/psimesh/internal/testkit"
)

func TestObserveNeitherStallsNorChangesARun(t *testing.T) {
	t.Parallel()
	const scenario = "graph: {kind: ring, agents: 12}\ntrials: 50\nrounds: forever\n"
	w := newWorkspace(t)
	run := w.startRun("live", scenario, "--checkpoint-every", "50ms", "--set", "pace=1ms")
	w.awaitCheckpoint("live")
	observe := func(flags ...string) *process {
		return w.start(append([]string{"observe", "--run", "live", "--json"}, flags...)...)
	}
	observe("--agents", "0,nobody").exits(2).says("nobody")
	// Taps that are granted for rounds far ahead must not hold up checkpoints or the stop.
	early := observe("--from-round", "2000000000", "--out", "early")
	frozen := observe("--agents", "all", "--out", "frozen")
	eventually(t, "the first taps", func() bool {
		return strings.Contains(frozen.stderr.String(), "samples") && strings.Contains(early.stderr.String(), "tapping")
	})
	frozen.signal(syscall.SIGSTOP)

	r := observe("--agents", "0,1,2,5,6", "--rounds", "600", "--record", "csv", "--out", "seen").tomography()
	wantEveryLink(t, r)
	if again := w.start("infer", "seen/taps.csv", "--json").tomography(); again.Links != 3 || again.Samples != r.Samples {
		t.Errorf("the recording gives %d links from %d samples, and not 3 from %d", again.Links, again.Samples, r.Samples)
	}

	run.signal(syscall.SIGINT)
	watched := run.exits(0).summary()
	frozen.signal(syscall.SIGCONT)
	wantEveryLink(t, frozen.tomography())
	if r := early.tomography(); r.Verdict != "inconclusive" {
		t.Errorf("without samples, the verdict is %s", r.Verdict)
	}
	if alone := w.run("alone", scenario, "--set", fmt.Sprint("rounds=", watched.Rounds), inMemory); alone.Digest != watched.Digest {
		t.Errorf("the digest is %s, and %s without observers", watched.Digest, alone.Digest)
	}
}

// A rollback cancels the 20,000 rounds that the observer has been granted, which it must not sit out.
func TestObserveGoesOnAfterARollback(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.startRun("live", "graph: {kind: ring, agents: 6}\nrounds: forever\npace: 1ms\nstrategy: {kind: atc, start: optimum}\n", "--processes", "2", "--checkpoint-every", "50ms")
	w.awaitCheckpoint("live")
	observe := w.start("observe", "--run", "live", "--json", "--agents", "0,1,2,4", "--rounds", "1200", "--from-round", "300")
	eventually(t, "the first taps", func() bool { return strings.Contains(observe.stderr.String(), "samples") })
	testkit.NoError(t, syscall.Kill(w.children("live", "host 0")[0], syscall.SIGKILL))
	r := observe.tomography()
	if wantEveryLink(t, r); r.SkippedRounds > 15000 {
		t.Errorf("%d rounds were skipped", r.SkippedRounds)
	}
}

func TestObserveWithdrawsAVerdictThatALiveFaultUndermines(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.startRun("live", "graph: {kind: ring, agents: 6}\ntrials: 20\nrounds: forever\npace: 1ms\nstrategy: {kind: atc, start: optimum}\n", "--checkpoint-every", "50ms")
	w.awaitCheckpoint("live")
	observe := func(taps string) *process {
		return w.start("observe", "--run", "live", "--json", "--agents", "all", "--from-round", "300", "--taps", taps, "--out", taps)
	}
	// Loss matters to an observer of ψ, and not to one that also sees w.
	psi, state := observe("psi"), observe("state")
	eventually(t, "conclusive verdicts", func() bool {
		return strings.Contains(psi.stderr.String(), ", conclusive") && strings.Contains(state.stderr.String(), ", conclusive")
	})
	w.start("fault", "--run", "live", "add", "{kind: loss, probability: 0.01}").exits(0)
	psi.signal(syscall.SIGINT)
	state.signal(syscall.SIGINT)
	if r := psi.tomography(); r.Verdict != "inconclusive" || !strings.Contains(r.Reason, "faults changed") {
		t.Errorf("ψ taps are %s: %s", r.Verdict, r.Reason)
	}
	if r := state.tomography(); r.Verdict != "conclusive" {
		t.Errorf("state taps are %s: %s", r.Verdict, r.Reason)
	}
}
