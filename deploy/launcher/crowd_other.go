//go:build !linux

package launcher

import "os/exec"

func startInCrowd(cmd *exec.Cmd) error { return cmd.Start() }
