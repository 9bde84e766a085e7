package deploy

import (
	"os"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// timerSlack is how late a batch task's timers may be. Each time a Go process
// wakes, its runtime's monitor starts polling every 20 µs; among many small
// processes that costs more than their work, and the slack stops it.
const timerSlack = 4 * time.Millisecond

// setBatch may fail, since it changes only the speed. As a batch task, a process
// lets the broker finish its writes before it runs.
func setBatch(batch bool) {
	from, to := uint32(unix.SCHED_BATCH), uint32(unix.SCHED_NORMAL)
	var slack time.Duration // the default
	if batch {
		from, to = to, from
		slack = timerSlack
	}
	_, _, _ = syscall.AllThreadsSyscall(unix.SYS_PRCTL, unix.PR_SET_TIMERSLACK, uintptr(slack), 0)
	threads, _ := os.ReadDir("/proc/self/task")
	for _, thread := range threads {
		id, _ := strconv.Atoi(thread.Name())
		if attr, err := unix.SchedGetAttr(id, 0); err == nil && attr.Policy == from {
			attr.Policy = to
			_ = unix.SchedSetAttr(id, attr, 0)
		}
	}
}
