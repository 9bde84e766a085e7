package result

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// folderLock keeps a second writer out of a folder. A file lock is exact, and ends
// with its process. But some file systems have none, some grant every request,
// and some keep a lock to one machine, so the writer also renews a [lease].
type folderLock struct {
	file  *flock.Flock
	lease *heldLease
}

func lockFolder(dir string) (*folderLock, error) {
	errHeld := fmt.Errorf("the run in %s is still going", dir)
	file := flock.New(filepath.Join(dir, lockFile))
	refused, err := tryLockRepeatedly(file)
	// Any other error is from a file system without locks.
	if _, unopened := errors.AsType[*os.PathError](err); unopened {
		return nil, err
	}
	if refused {
		return nil, errHeld
	}
	domain := lockDomain(file)
	if earlier, found := readLease(dir); found && !earlier.lockedIn(domain) && earlier.isRenewed(dir) {
		return nil, errors.Join(errHeld, file.Close())
	}
	held, err := takeLease(dir, domain)
	if errors.Is(err, errLeaseLost) {
		err = errHeld
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &folderLock{file, held}, nil
}

// tryLockRepeatedly asks several times, since Running holds the lock for an instant.
func tryLockRepeatedly(file *flock.Flock) (refused bool, err error) {
	const tries = 6
	for range tries {
		if got, err := file.TryLock(); got || err != nil {
			return false, err
		}
		time.Sleep(20 * time.Millisecond)
	}
	return true, nil
}

func (l *folderLock) release() error {
	return errors.Join(l.lease.end(), os.Remove(l.file.Path()), l.file.Close())
}

// Running reports whether some process is writing to the folder dir.
func Running(dir string) bool {
	dir = Follow(dir)
	probe := flock.New(filepath.Join(dir, lockFile), flock.SetFlag(os.O_RDONLY))
	defer probe.Close() //nolint:errcheck // only read
	if got, err := probe.TryRLock(); err == nil && !got {
		return true
	}
	l, found := readLease(dir)
	return found && time.Since(l.Renewed) < leaseTime && !l.lockedIn(lockDomain(probe))
}

// lockDomain names the processes that a lock excludes: those under this kernel.
// It is empty if the lock is not held, or if a rival would be granted it too.
func lockDomain(held *flock.Flock) string {
	if !held.Locked() && !held.RLocked() {
		return ""
	}
	rival := flock.New(held.Path(), flock.SetFlag(os.O_RDONLY))
	defer rival.Close() //nolint:errcheck // only read
	if got, _ := rival.TryLock(); got {
		return ""
	}
	if boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id"); err == nil {
		return string(boot)
	}
	name, _ := os.Hostname() // without one, the lease decides
	return name
}
