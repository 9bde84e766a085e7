//go:build !linux

package compose

// BecomeOwner has nothing to do, since the containers are Linux.
func BecomeOwner() error { return nil }
