//go:build !linux

package deploy

func setBatch(bool) {}
