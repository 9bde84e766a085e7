//go:build !amd64 || purego

package isa

// Best returns the widest set that this machine and build can run.
func Best() Set { return Portable }
