//go:build unix

package exec

import (
	"os"
	"syscall"
)

// ownGroup keeps Ctrl-C from the program, which must answer until the run has
// stopped, and lets killGroup reach whatever it started.
func ownGroup() *syscall.SysProcAttr { return dieWithParent(&syscall.SysProcAttr{Setpgid: true}) }

func killGroup(leader *os.Process) {
	_ = syscall.Kill(-leader.Pid, syscall.SIGKILL) // it fails only if all have ended
}

// lock reports whether it took a lock, which lasts while the folder is open.
func lock(folder *os.File) bool {
	return syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil
}
