//go:build unix

package deploy

import "syscall"

// ownGroup keeps Ctrl-C from a child, which must answer until the run has stopped.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
