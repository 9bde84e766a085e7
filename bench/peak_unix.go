//go:build unix

package main

import (
	"os"
	"runtime"
	"syscall"
)

func peakMiB(state *os.ProcessState) float64 {
	peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" {
		return peak / 1024 // it counts bytes, and others KiB
	}
	return peak
}
