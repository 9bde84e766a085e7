package deploy

import "syscall"

// ownGroup keeps Ctrl-C from a child, which must answer until the run has stopped.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
