package compose

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// BecomeOwner gives up root for the user who owns ./runs, so that the results
// are theirs. If Docker had to make that folder, which it does as root, it goes
// to the owner of the scenario's.
func BecomeOwner() error {
	if os.Geteuid() != 0 {
		return nil
	}
	var owner syscall.Stat_t
	err := syscall.Stat(runsDir, &owner)
	if entries, _ := os.ReadDir(runsDir); err == nil && owner.Uid == 0 && len(entries) == 0 {
		if err = syscall.Stat(filesDir+scenarioDir, &owner); err == nil && owner.Uid != 0 {
			err = os.Chown(runsDir, int(owner.Uid), int(owner.Gid))
		}
	}
	if err == nil {
		err = errors.Join(syscall.Setgroups(nil), syscall.Setgid(int(owner.Gid)), syscall.Setuid(int(owner.Uid)))
	}
	if err != nil {
		return fmt.Errorf("cannot become the owner of ./%s: %w", runsDir, err)
	}
	return nil
}

// copyOwner gives a copy the owner of its original.
func copyOwner(path string, original fs.FileInfo) error {
	owner := original.Sys().(*syscall.Stat_t)
	return os.Chown(path, int(owner.Uid), int(owner.Gid))
}
