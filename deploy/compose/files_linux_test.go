package compose

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestACopyThatFailedIsMadeAgain(t *testing.T) {
	const name, size = projectDir + "/data.csv", 2 << 20
	root, shared := t.TempDir(), t.TempDir()
	var usual syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual); err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(
		os.Mkdir(filepath.Join(root, projectDir), 0o700),
		os.WriteFile(filepath.Join(root, name), make([]byte, size), 0o600),
		// The limit stands in for a full disk.
		syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size / 2, Max: usual.Max}),
	); err != nil {
		t.Fatal(err)
	}
	failure := copyFile(root, shared, name)
	if err := errors.Join(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual), copyFile(root, shared, name)); err != nil {
		t.Fatal(err)
	}
	if copied, err := os.ReadFile(filepath.Join(shared, name)); failure == nil || len(copied) != size {
		t.Errorf("the first copy gave %v, and the second %d bytes and %v", failure, len(copied), err)
	}
}
