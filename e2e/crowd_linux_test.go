package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestACrowdOnPipesOutlastsAKillAndAStoppedLauncher(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.env = []string{"GOMAXPROCS=1"} // which makes nine hosts a crowd
	run := w.startRun("out", endlessScenario, "--processes", "each", often)
	w.awaitProgress("out")
	w.killChild("out", "host 4")
	w.awaitProgress("out")

	pid := w.child("out", "host 4").Pid
	onPipes := func() bool {
		target, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/3", pid)) // it is gone once closed
		return strings.HasPrefix(target, "pipe:")
	}
	if !onPipes() {
		t.Fatal("the host that was started again has no pipe to the broker")
	}
	run.signal(syscall.SIGSTOP)
	eventually(t, "the host to give up on its pipes", func() bool { return !onPipes() })
	run.signal(syscall.SIGCONT)
	w.awaitProgress("out")
	run.finish()
	if got := w.ending("out").Recoveries; got != 1 {
		t.Errorf("%d recoveries, want 1", got)
	}
	w.sameAsInOneProcess("out")
	w.awaitNoChildren("out")
}
