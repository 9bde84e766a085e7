package e2e

import (
	"os"
	"runtime"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/psimesh/psimesh/internal/testkit"
)

// startWithout starts psimesh with one system call doing nothing but return an errno, or success for 0.
func (w *workspace) startWithout(call uint32, errno unix.Errno, args ...string) *process {
	w.t.Helper()
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}, // the call's number
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: call, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(errno)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	program := &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	var p *process
	failure := make(chan error, 1)
	go func() {
		defer close(failure)
		// The child inherits this thread's filter, and the thread ends with the goroutine.
		runtime.LockOSThread()
		if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
			failure <- err
		} else if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(program))); errno != 0 {
			failure <- errno
		} else {
			p = w.start(args...)
		}
	}()
	testkit.NoError(w.t, <-failure)
	return p
}

func TestRunsNeedNoFileLocks(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		errno         unix.Errno
		othersHaveOne bool
	}{"no flock": {unix.ENOSYS, false}, "locks that do not exclude": {0, false}, "a lock that others do not see": {0, true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorkspace(t)
			other := func(args ...string) *process {
				if c.othersHaveOne {
					return w.start(args...)
				}
				return w.startWithout(unix.SYS_FLOCK, c.errno, args...)
			}
			run := w.startWithout(unix.SYS_FLOCK, c.errno, "run", w.write("s.yaml", "{rounds: 3000, pace: 50ms, graph: {kind: ring, agents: 4}}"), "--out=out", frequentCheckpoints)
			w.awaitCheckpoint("out")
			other("status", "out").exits(0).says("s is ", "host 0")
			other("resume", "out").exits(2).says("still going")
			run.kill()
			w.removePace("out")
			resumed := other("resume", "out", inMemory)
			resumed.exits(0).says("completed after 3000 rounds")
			other("status", "out").exits(0).says("completed")
		})
	}
}

func TestLatestNeedsNoLink(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	run := func(flags ...string) {
		w.startWithout(unix.SYS_SYMLINKAT, unix.EPERM, append([]string{"run", "s.yaml", inMemory}, flags...)...).exits(0)
	}
	w.start("run", w.write("s.yaml", "{rounds: 20, graph: {kind: ring, agents: 4}}")).exits(0)
	run("--set=rounds=30")
	if info, err := os.Lstat(w.path("runs", "latest")); err != nil || !info.Mode().IsRegular() {
		t.Fatalf("runs/latest is %v, %v", info, err)
	}
	for _, command := range []string{"status", "resume", "replay runs/latest/", "logs", "view runs/latest --page=off"} {
		w.start(strings.Fields(command)...).exits(0).says("completed", "30")
	}
	run("--repeats=2")
	w.start("resume").exits(0).says("This comparison has ended")
	w.start("logs").exits(0).says("round 20")
}
