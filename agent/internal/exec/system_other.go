//go:build !unix

package exec

import (
	"os"
	"syscall"
)

func ownGroup() *syscall.SysProcAttr { return nil }

func killGroup(leader *os.Process) {
	_ = leader.Kill() // it fails only if the program has ended
}

func lock(*os.File) bool { return false }
