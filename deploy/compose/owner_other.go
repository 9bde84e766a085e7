//go:build !linux

package compose

import "io/fs"

// BecomeOwner has nothing to do, since the containers are Linux.
func BecomeOwner() error { return nil }

func copyOwner(string, fs.FileInfo) error { return nil }
