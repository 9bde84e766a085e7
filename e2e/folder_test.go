//go:build unix

package e2e

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/psimesh/psimesh/internal/testkit"
)

const (
	triangle = "a b\nb c\nc a\nc d\n"
	// recordedRun lasts a minute, unless its pace is removed.
	recordedRun = "{rounds: 1500, trials: 2, pace: 40ms, graph: {file: net.txt}, observer: {agents: 3, record: csv, from_round: 2}}"
)

// interruptedRun returns a workspace whose folder "out" holds a run that has a checkpoint.
func interruptedRun(t *testing.T, flags ...string) *workspace {
	t.Helper()
	w := newWorkspace(t)
	w.write("net.txt", triangle)
	p := w.startRun("out", recordedRun, append(flags, frequentCheckpoints)...)
	eventually(t, "a checkpoint past the first taps", func() bool { return w.savedRound("out") > 3 })
	p.signal(os.Interrupt)
	p.exits(130)
	return w
}

func TestRecordedTapsSurviveTheEndOfARun(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"csv", "npy"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			taps := "taps." + kind
			begun := interruptedRun(t, "--set=observer.record="+kind)
			begun.removePace("out")
			begun.run("whole", recordedRun, "--set=observer.record="+kind, "--set=pace=", inMemory)
			resume := func(w *workspace, code int) *process {
				return w.start("resume", "out", inMemory).exits(code)
			}

			// A write fails once the recording is finished, as when the disk is full.
			failed := begun.copyOf()
			failed.write("out/curves.csv.part/in-the-way", "")
			resume(failed, 3).says("curves.csv")
			testkit.NoError(t, os.RemoveAll(failed.path("out", "curves.csv.part")))
			failed.read("out", taps)

			// A kill at that moment leaves the same, but for the summary.
			killed := failed.copyOf()
			testkit.NoError(t, os.Remove(killed.path("out", "summary.json")))

			// A crash of the machine may leave less of the recording than of the checkpoint.
			cut := begun.copyOf()
			testkit.NoError(t, os.Truncate(cut.path("out", taps+".partial"), 300))

			for name, w := range map[string]*workspace{"a failed write": failed, "a kill": killed, "a crash": cut} {
				again := strings.Contains(resume(w, 0).stderr.String(), "computed again")
				if w.read("out", taps) != w.read("whole", taps) || again != (w == cut) {
					t.Errorf("after %s the recording differs, or it is not so that the run was computed again (%v)", name, again)
				}
				if _, err := os.Stat(w.path("out", taps+".partial")); err == nil {
					t.Errorf("after %s the spool is left", name)
				}
			}
		})
	}
}

func TestEditsToAFolderAreRefusedByName(t *testing.T) {
	t.Parallel()
	begun := interruptedRun(t)
	for _, c := range []struct{ file, phrase, with, want string }{
		{"scenario.yaml", "step_size: 0.01", "step_size: 0.02", "strategy.step_size was 0.01, and is 0.02"},
		{"scenario.yaml", "kind: atc", "kind: cta", `strategy.kind was "atc", and is "cta"`},
		{"scenario.yaml", "repair: auto", "repair: local", "coping.repair"},
		{"scenario.yaml", "clock:", "faults: [{kind: loss, probability: 0.1}]\nclock:", "faults was not given"},
		{"scenario.yaml", "inputs/net.txt", "../net.txt", "graph.file"},
		{"inputs/net.txt", "c d", "b d", "net.txt was edited"},
	} {
		w := begun.copyOf()
		w.edit(filepath.Join("out", c.file), c.phrase, c.with)
		before := filesUnder(t, w.dir)
		for _, command := range []string{"resume", "replay"} {
			w.start(command, "out").exits(2).says(c.want)
		}
		if !maps.Equal(before, filesUnder(t, w.dir)) {
			t.Errorf("the folder was changed, though %q was refused", c.with)
		}
	}

	// These change no round.
	begun.removePace("out")
	begun.edit("out/scenario.yaml", "rounds: 1500", "# longer\r\nrounds:   1600\nexpect: {rounds: {min: 1600}}")
	begun.edit("out/scenario.yaml", "step_size: 0.01", "step_size: 1.0e-2")
	got := begun.start("resume", "out", "--json", inMemory).exits(0).summary()
	if want := begun.run("whole", recordedRun, "--set=rounds=1600", "--set=pace=", inMemory); got.Digest != want.Digest {
		t.Error("a run that was made longer differs from one that was that long")
	}
}

func TestThePaceIsFixedWhereItSetsADelay(t *testing.T) {
	t.Parallel()
	w := interruptedRun(t, "--set=faults.0={kind: delay, time: 80ms}")
	w.edit("out/scenario.yaml", "40ms", "20ms")
	w.start("resume", "out").exits(2).says(`pace was "40ms", and is "20ms"`)
}

func TestAFinishedRunReplaysWhateverItsRoundsNowSay(t *testing.T) {
	t.Parallel()
	for _, rounds := range []string{"rounds: 100", "rounds: 900"} {
		w := newWorkspace(t)
		w.write("s.yaml", tenOnARing+"rounds: 300\nfaults: [{kind: crash, agents: [3], from_round: 200}]\n")
		w.start("run", "s.yaml", "--out", "out", inMemory).exits(0)
		w.edit("out/scenario.yaml", "rounds: 300", rounds)
		w.start("replay", "out", inMemory).exits(0).says("the digest matches")
	}
}

func TestEditsToAComparisonAreRefusedByName(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("net.txt", triangle)
	p := w.startRun("out", recordedRun, "--sweep=strategy.step_size=0.01,0.02").awaitStderr("run 1 of 2")
	p.signal(os.Interrupt)
	p.exits(130)
	w.edit("out/plan/2-step_size-0.02.yaml", "step_size: 0.02", "step_size: 0.03")
	w.start("resume", "out").exits(2).says("2-step_size-0.02.yaml was edited")
}

func TestNothingOutsideAFolderIsTouched(t *testing.T) {
	t.Parallel()
	begun := interruptedRun(t)
	begun.removePace("out")
	for _, name := range []string{"logs.jsonl", "events.jsonl", "taps.csv.partial", "plan", "checkpoints", "plots", ".lock", "summary.json.part"} {
		w, outside := begun.copyOf(), newWorkspace(t)
		_ = os.Rename(w.path("out", name), outside.path(name)) // else the link dangles
		testkit.NoError(t, os.Symlink(outside.path(name), w.path("out", name)))
		before := filesUnder(t, outside.dir)
		w.start("resume", "out").exits(2).says(name, "is a link")
		if !maps.Equal(before, filesUnder(t, outside.dir)) {
			t.Errorf("a write left the folder through %s", name)
		}
	}

	// A backup that shares its files, as `cp -al` makes one.
	backup := newWorkspace(t)
	for path := range filesUnder(t, begun.path("out")) {
		testkit.NoError(t, os.Link(path, backup.path(filepath.Base(path))))
	}
	before := filesUnder(t, backup.dir)
	begun.start("resume", "out", inMemory).exits(0)
	if !maps.Equal(before, filesUnder(t, backup.dir)) {
		t.Error("the backup has changed")
	}
}

func TestTheLatestRunsScenarioRunsAgain(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("net.txt", triangle)
	run := func(args ...string) *process {
		return w.start(append(args, "--json", inMemory)...).exits(0)
	}
	first := run("run", w.write("mine.yaml", "{rounds: 20, graph: {file: net.txt}}")).summary()
	if again := run("run", "runs/latest/scenario.yaml").summary(); again.Digest != first.Digest {
		t.Error("it has another digest")
	}
	run("run", "runs/latest/scenario.yaml", "--repeats=2")
	run("replay", "runs/latest")
}

func TestAStubIsTakenOver(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	for _, name := range []string{"plan/plan.bin", "inputs/old.csv", "scenario.yaml.part"} {
		w.write(filepath.Join("out", name), "torn")
	}
	// Without the lock's file that a kill leaves, these could be anyone's.
	w.startRun("out", smallRun).exits(2).says("not empty")
	w.write("out/.lock", "")
	w.start("resume", "out").exits(2).says("killed before it began", "--out out")
	w.run("out", smallRun, inMemory)
	if w.readIfThere("out", "inputs", "old.csv") != "" {
		t.Error("the stub's files are still there")
	}
}

func TestAHangupIsAsCtrlC(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	p := w.startRun("out", slowScenario, frequentCheckpoints, "--processes=2")
	w.awaitCheckpoint("out")
	p.signal(syscall.SIGHUP)
	p.signal(syscall.SIGHUP)
	p.exits(130)
	if e := w.ending("out"); e.Status != "interrupted" || e.Digest == "" {
		t.Errorf("it ended as %+v", e)
	}
}

func TestAClosedStderrChangesNothing(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	reader, closed, err := os.Pipe()
	testkit.NoError(t, err)
	testkit.NoError(t, reader.Close())
	defer closed.Close() //nolint:errcheck // nothing reaches it
	exitCode := func(stdout *os.File, args ...string) int {
		cmd := exec.CommandContext(t.Context(), binary, args...)
		cmd.Dir = w.dir
		cmd.Stderr = closed
		if stdout != nil {
			cmd.Stdout = stdout
		}
		_ = cmd.Run() // judged by its code
		return cmd.ProcessState.ExitCode()
	}
	w.write("mine.yaml", clusterScenario)
	if code := exitCode(nil, "run", "mine.yaml", "--out=out", "--processes=2"); code != 0 {
		t.Fatalf("the exit code is %d", code)
	}
	w.sameAsInOneProcess("out")
	if code := exitCode(closed, "logs", "out"); code != 141 {
		t.Errorf("with stdout closed, as by head, logs exits with %d", code)
	}
}

func TestResultsAreNoMorePublicThanTheirInputs(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		private string
		mode    fs.FileMode
		flags   []string
	}{
		{"net.txt", 0o600, nil}, {"net.txt", 0o640, []string{"--repeats=2"}}, {"mine.yaml", 0o600, []string{"--set=clock=realtime", "--set=pace=20ms", "--set=observer="}},
	} {
		w := newWorkspace(t)
		w.write("net.txt", triangle)
		w.write("mine.yaml", "{rounds: 10, graph: {file: net.txt}, observer: {agents: 3, record: csv, from_round: 2}}")
		testkit.NoError(t, os.Chmod(w.path(c.private), c.mode))
		w.start(append([]string{"run", "mine.yaml", "--out=out"}, c.flags...)...).exits(0)
		for _, dir := range []string{"out", "again"} {
			if dir == "again" {
				w.start("replay", "out", "--out=again").exits(0)
			}
			for path := range filesUnder(t, w.path(dir)) {
				info, err := os.Stat(path)
				testkit.NoError(t, err)
				if info.Mode()&^c.mode != 0 {
					t.Errorf("%s has the mode %v, and %s has %v", path, info.Mode(), c.private, c.mode)
				}
			}
		}
	}
}

func TestInferredLinksAreNoMorePublicThanTheirSeries(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("net.txt", triangle)
	w.run("out", recordedRun, "--set=pace=", "--set=rounds=200", inMemory)
	testkit.NoError(t, os.Chmod(w.path("out", "taps.csv"), 0o600))
	w.start("infer", "out/taps.csv", "--out=found").exits(0)
	info, err := os.Stat(w.path("found", "links.csv"))
	testkit.NoError(t, err)
	if info.Mode() != 0o600 {
		t.Errorf("links.csv has the mode %v", info.Mode())
	}
}

func TestReplayNeedsNoOutsideBroker(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.run("out", smallRun, inMemory)
	w.env = []string{"NATS_URL=nats://" + unusedAddress(t)}
	w.start("replay", "out").exits(0)
}
