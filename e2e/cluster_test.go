//go:build unix

package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/psimesh/psimesh/internal/testkit"
)

func TestProcessesChangeNothing(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.run("one", clusterScenario)
	for processes, want := range map[string]int{"3": 3 + 1, "each": 9 + 1, "40": 9 + 1} {
		w.run(processes, clusterScenario, "--processes", processes)
		w.sameResults(processes, "one")
		if pids := w.children(processes, ""); len(pids) != want {
			t.Errorf("--processes %s started %d processes, want %d", processes, len(pids), want)
		}
		w.awaitNoChildren(processes)
	}
	if rows := w.table("3", "plan", "hosts.csv"); len(rows) != 9 || rows[5]["agent"] != "5" || rows[5]["host"] != "1" {
		t.Errorf("hosts.csv holds %v", rows)
	}
}

func TestASweepGetsTheProcessesOfEachRun(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.startRun("sweep", "{rounds: 50, graph: {kind: ring, agents: 3}}", "--processes", "each", "--sweep", "graph.agents=3,5", "--sweep", "seed=1,2").exits(0)
	started := 0
	testkit.NoError(t, filepath.WalkDir(w.path("sweep"), func(path string, _ os.DirEntry, err error) error {
		if out, ok := strings.CutSuffix(strings.TrimPrefix(path, w.dir), "logs.jsonl"); ok {
			started += len(w.children(out, ""))
		}
		return err
	}))
	if started != 3+5 {
		t.Errorf("%d processes were started, want 3 and then 5", started)
	}
}

func (w *workspace) awaitNoChildren(out string) {
	w.t.Helper()
	for _, pid := range w.children(out, "") {
		eventually(w.t, fmt.Sprintf("the end of process %d", pid), func() bool {
			stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)) // an orphan may be left unreaped
			return syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ")
		})
	}
}

func TestKilledChildrenChangeNothing(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	run := w.startRun("out", endlessScenario, "--processes", "3", frequentCheckpoints)
	// More deaths than a crash loop is allowed, with progress between them.
	victims := []string{"host 1", "the observer", "host 1", "host 1", "host 1", "host 1"}
	for _, member := range victims {
		w.awaitProgress("out")
		w.killChild("out", member)
	}
	w.awaitProgress("out")
	run.finish()
	if got := w.ending("out").Recoveries; got != len(victims) {
		t.Errorf("%d recoveries, want %d", got, len(victims))
	}
	w.sameAsInOneProcess("out")
}

func TestAStoppedHostIsWaitedFor(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	run := w.startRun("out", endlessScenario, "--processes", "3", frequentCheckpoints)
	w.awaitProgress("out")
	host := w.child("out", "host 2")
	testkit.NoError(t, host.Signal(syscall.SIGSTOP))
	w.awaitEvents("out", `to \"8\") is silent`, 1)
	testkit.NoError(t, host.Signal(syscall.SIGCONT))
	w.awaitProgress("out")
	run.finish()
	if e := w.ending("out"); e.Recoveries != 0 || len(w.children("out", "host 2")) != 1 {
		t.Errorf("the host was taken for dead: %+v", e)
	}
	w.sameAsInOneProcess("out")
}

func TestACrashLoopFailsTheRun(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	run := w.startRun("out", clusterScenario, "--processes", "3", "--set", "pace=1h")
	killed := 0
	eventually(t, "the run to give up", func() bool {
		if pids := w.children("out", "host 0"); len(pids) > killed {
			testkit.NoError(t, syscall.Kill(pids[killed], syscall.SIGKILL))
			killed++
		}
		_, err := os.Stat(w.path("out", "summary.json"))
		return err == nil
	})
	run.exits(3).says(`host 0 (agents "0" to "2") has died 5 times`, "signal: killed")
	w.awaitNoChildren("out")
}

func TestAKilledLauncherLeavesNoChildAndCanBeResumed(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	run := w.startRun("out", slowScenario, "--processes", "3", frequentCheckpoints)
	w.awaitProgress("out")
	if info, err := os.Stat(w.path("out", ".access")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf(".access: %v, %v", info, err)
	}
	run.kill()
	w.awaitNoChildren("out")
	w.start("fault", "ls", "--run", "out").exits(2).says("no run is going on")

	saved := w.checkpoints("out")
	testkit.NoError(t, os.Truncate(saved[len(saved)-1], 100))
	w.removePace("out")
	w.start("resume", "out", "--processes", "2").exits(0).says("torn", "using the checkpoint before it")
	w.sameAsInOneProcess("out")
	if _, err := os.Stat(w.path("out", ".access")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf(".access outlived the run: %v", err)
	}
}

func TestCtrlCReachesOnlyTheLauncher(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	// A terminal signals the whole process group, so the run needs one of its own.
	var said output
	cmd := exec.CommandContext(t.Context(), binary, "run", w.write("slow.yaml", slowScenario), "--out", "out", "--processes", "3", frequentCheckpoints)
	cmd.Dir, cmd.Stderr, cmd.SysProcAttr = w.dir, &said, &syscall.SysProcAttr{Setpgid: true}
	testkit.NoError(t, cmd.Start())
	w.awaitProgress("out")
	testkit.NoError(t, syscall.Kill(-cmd.Process.Pid, syscall.SIGINT))
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
		t.Fatalf("%v\n%s", err, &said)
	}
	if e := w.ending("out"); e.Status != "interrupted" || e.Recoveries != 0 || e.Rounds != w.savedRound("out") || len(w.children("out", "")) != 4 {
		t.Errorf("ended as %+v, with a checkpoint at round %d\n%s", e, w.savedRound("out"), &said)
	}
	w.removePace("out")
	w.start("resume", "out").exits(0)
	w.sameAsInOneProcess("out")
}

func TestBadPlacementIsRefused(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	for command, want := range map[string]string{
		"run --processes 0":                      "a number from 1 to 1000",
		"run --processes many":                   `not "many"`,
		"run --processes 2 --transport memory":   "needs the nats transport",
		"run --host-timeout 10ms":                "at least 2s",
		"run --name a.b":                         "letters, digits",
		"run --nats http://127.0.0.1:1":          "must begin with nats://",
		"run --nats 127.0.0.1:1 --tlscert a.pem": "--tlskey",
		"agent --slot -1":                        "counts from 0",
		"coordinator --hosts 0":                  "--hosts takes",
		"coordinator demo --resume runs/latest":  "give no others",
		"broker --listen 4222":                   "HOST:PORT",
		"broker --routes 127.0.0.1:1":            "needs --cluster",
		"compose --brokers 0":                    "--brokers takes",
		"compose --hosts each " + w.write("big.yaml", "graph: {kind: ring, agents: 1001}"): "the limit is 1000",
	} {
		w.start(strings.Fields(command)...).exits(2).says(want)
	}
}
