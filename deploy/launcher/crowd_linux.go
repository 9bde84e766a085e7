package launcher

import (
	"os/exec"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// timerSlack is how late a crowded child's timers may be. Each time a Go process
// wakes, its runtime's monitor starts polling every 20 µs; in a crowd of small
// processes that costs more than their work, and the slack stops it.
const timerSlack = 4 * time.Millisecond

// startInCrowd starts a process that shares a core with others. It inherits its
// settings from the thread that starts it, which is then thrown away.
func startInCrowd(cmd *exec.Cmd) error {
	started := make(chan error)
	go func() {
		runtime.LockOSThread()
		// Both only tune. As a batch task, a child lets the broker finish its writes before it runs.
		_ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(timerSlack), 0, 0, 0)
		if attr, err := unix.SchedGetAttr(0, 0); err == nil && attr.Policy == unix.SCHED_NORMAL {
			attr.Policy = unix.SCHED_BATCH
			_ = unix.SchedSetAttr(0, attr, 0)
		}
		started <- cmd.Start()
	}()
	return <-started
}
