//go:build unix && !linux

package exec

import "syscall"

// Here a program learns that its host was killed from the end of its input.
func dieWithParent(attr *syscall.SysProcAttr) *syscall.SysProcAttr { return attr }
