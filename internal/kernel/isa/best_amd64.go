//go:build !purego

package isa

import "golang.org/x/sys/cpu"

// Best returns the widest set that this machine and build can run.
func Best() Set {
	switch x86 := &cpu.X86; {
	case !x86.HasAVX2 || !x86.HasFMA:
		return Portable
	case x86.HasAVX512F && x86.HasAVX512DQ && x86.HasAVX512VL && x86.HasBMI2:
		return AVX512
	default:
		return AVX2
	}
}
