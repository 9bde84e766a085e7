//go:build !linux

package launcher

import "os/exec"

func joinCrowd() {}

func startInCrowd(cmd *exec.Cmd) error { return cmd.Start() }
