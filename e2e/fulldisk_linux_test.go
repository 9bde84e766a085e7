package e2e

import (
	"testing"

	"golang.org/x/sys/unix"

	"github.com/psimesh/psimesh/internal/testkit"
)

// A limit on the size of its files is, to a process, a disk that has filled up.
func TestAFullDiskIsNamedAndLosesNothing(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{"a checkpoint": nil, "the taps": {"--set=observer.record=csv"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorkspace(t)
			run := w.startRun("out", slowScenario, append(flags, frequentCheckpoints, "--set=pace=20ms")...)
			w.awaitProgress("out")
			testkit.NoError(t, unix.Prlimit(run.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 100, Max: 100}, nil))
			run.exits(3).says("out/", "file too large")
			w.removePace("out")
			w.start("resume", "out").exits(0)
			w.run("whole", clusterScenario, flags...)
			w.sameResults("out", "whole")
			if flags != nil && w.read("out", "taps.csv") != w.read("whole", "taps.csv") {
				t.Error("the recording differs")
			}
		})
	}
}
