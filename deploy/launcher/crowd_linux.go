package launcher

import (
	"os/exec"
	"runtime"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// timerSlack is how late a crowded child's timers may be. Each time a Go process
// wakes, its runtime's monitor starts polling every 20 µs; in a crowd of small
// processes that costs more than their work, and the slack stops it.
const timerSlack = 4 * time.Millisecond

// tune sets the threads that call reaches. It may fail, since it changes only the
// speed. As a batch task, a process lets the broker finish its writes before it runs.
func tune(call func(number, a, b, c uintptr) (uintptr, uintptr, syscall.Errno)) {
	_, _, _ = call(unix.SYS_PRCTL, unix.PR_SET_TIMERSLACK, uintptr(timerSlack), 0)
	if attr, err := unix.SchedGetAttr(0, 0); err == nil && attr.Policy == unix.SCHED_NORMAL {
		_, _, _ = call(unix.SYS_SCHED_SETSCHEDULER, 0, unix.SCHED_BATCH, uintptr(unsafe.Pointer(&batchPriority)))
	}
}

// batchPriority is a package variable so that its address holds.
var batchPriority int32

// joinCrowd tunes this process, unless it is linked with C.
func joinCrowd() { tune(syscall.AllThreadsSyscall) }

// startInCrowd starts a process that is tuned however it is linked. It inherits
// its settings from the thread that starts it, which is then thrown away.
func startInCrowd(cmd *exec.Cmd) error {
	started := make(chan error)
	go func() {
		runtime.LockOSThread()
		tune(syscall.RawSyscall)
		started <- cmd.Start()
	}()
	return <-started
}
