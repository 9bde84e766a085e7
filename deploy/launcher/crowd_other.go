//go:build !linux

package launcher

func setBatch(bool) {}
