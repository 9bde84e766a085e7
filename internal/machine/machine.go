// Package machine describes this program and what it runs on.
package machine

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"golang.org/x/sys/cpu"
)

// Release returns psimesh's version, also within a user's program that imports it.
func Release() string {
	const module = "github.com/psimesh/psimesh"
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append([]*debug.Module{&build.Main}, build.Deps...) {
			if m.Path == module && m.Version != "" {
				return m.Version
			}
		}
	}
	return "(devel)"
}

// Build names all that decides the bits of a result. Go's compiler and its math
// package fuse a product and a sum where the architecture, its level or the CPU can.
func Build() string {
	architecture := runtime.GOARCH
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range build.Settings {
			if setting.Key == "GOAMD64" && setting.Value >= "v3" {
				architecture += " v3"
			}
		}
	}
	if runtime.GOARCH == "amd64" && (!cpu.X86.HasAVX || !cpu.X86.HasFMA) {
		architecture += " without FMA"
	}
	return fmt.Sprintf("release %s on %s", Release(), architecture)
}

// Memory returns the bytes that this process may use: the least of the machine's
// memory, its cgroup's limit and its resource limits. It is 0 if none is known.
func Memory() int64 {
	var least uint64
	for _, provider := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup, fromResourceLimits} {
		limit, err := provider()
		if err == nil && limit > 0 && (least == 0 || limit < least) {
			least = limit
		}
	}
	return int64(least)
}
