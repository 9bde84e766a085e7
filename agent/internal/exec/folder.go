package exec

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

const folderPattern = "psimesh-exec-*"

// newFolder unpacks the cargo into a temporary folder, which it returns locked.
func newFolder(cargo []byte) (*os.File, error) {
	archive, err := zip.NewReader(bytes.NewReader(cargo), int64(len(cargo)))
	if err != nil {
		return nil, fmt.Errorf("unpacking its files: %w", err)
	}
	removeAbandonedFolders()
	path, err := os.MkdirTemp("", folderPattern)
	if err != nil {
		return nil, err
	}
	folder, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	lock(folder)

	// A process forked meanwhile would hold the script open, and so keep it from being run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := os.CopyFS(path, archive); err != nil {
		removeFolder(folder)
		return nil, err
	}
	return folder, nil
}

func removeFolder(folder *os.File) {
	closeAll(folder)
	_ = os.RemoveAll(folder.Name()) // a stray temporary folder must not fail the run
}

// removeAbandonedFolders tidies up after hosts that were killed, whose locks died with them.
func removeAbandonedFolders() {
	const settled = time.Minute // a younger folder may be about to be locked
	paths, _ := filepath.Glob(filepath.Join(os.TempDir(), folderPattern))
	for _, path := range paths {
		if info, err := os.Lstat(path); err != nil || !info.IsDir() || time.Since(info.ModTime()) < settled {
			continue
		}
		if folder, err := os.Open(path); err == nil && lock(folder) {
			removeFolder(folder)
		} else {
			closeAll(folder)
		}
	}
}
