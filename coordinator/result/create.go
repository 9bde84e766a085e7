package result

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/psimesh/psimesh/internal/confine"
)

// Create makes a new folder: exactly out if that is given, and else one under
// runs/<name>/. It never takes a folder that holds anything, but for an unstarted run.
func Create(out, name string) (*Folder, error) {
	var dated string
	err := CheckEmpty(out)
	if out == "" {
		dated, err = makeDated(name)
		out = filepath.Join(Runs, dated)
	}
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(out, 0o777); err != nil {
		return nil, err
	}
	f, err := acquire(out)
	if err != nil {
		return nil, err
	}
	// Another run may have come and gone since the first look.
	if err := CheckEmpty(out); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	f.created = true
	f.dated = dated
	f.record = &record{Format: Format, Origin: ThisOrigin()}
	if err := f.clearUnstarted(); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// CheckEmpty refuses a folder that holds anything, but for an unstarted run.
func CheckEmpty(dir string) error {
	if entries, _ := os.ReadDir(dir); len(entries) > 0 && !isUnstarted(dir) {
		return fmt.Errorf("%s is not empty, and results are never overwritten; choose another folder", dir)
	}
	return nil
}

// isUnstarted reports whether dir holds only what a run leaves if it is killed while it writes its plan.
// The lock's file, which a kill leaves behind, tells it from a user's own folder.
func isUnstarted(dir string) bool {
	entries, _ := os.ReadDir(dir) // a folder that cannot be read is none
	locked := false
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name == lockFile && entry.Type().IsRegular():
			locked = true
		case !slices.Contains([]string{planDir, inputsDir, leaseFile}, name) && !strings.HasSuffix(name, confine.PartSuffix):
			return false
		}
	}
	return locked
}

func (f *Folder) clearUnstarted() error {
	entries, err := os.ReadDir(f.Dir)
	for _, entry := range entries {
		if entry.Name() != lockFile && entry.Name() != leaseFile {
			err = errors.Join(err, os.RemoveAll(f.Path(entry.Name())))
		}
	}
	return err
}

const stampLayout = "20060102-150405"

// makeDated makes a folder under Runs, and returns its place there.
func makeDated(name string) (string, error) {
	if base := filepath.Base(Latest); name == base || !filepath.IsLocal(name) {
		name = "scenario-" + base
	}
	if err := os.MkdirAll(filepath.Join(Runs, name), 0o777); err != nil {
		return "", err
	}
	stamp := filepath.Join(name, time.Now().UTC().Format(stampLayout))
	dated := stamp
	for n := 2; ; n++ {
		if err := os.Mkdir(filepath.Join(Runs, dated), 0o777); !errors.Is(err, fs.ErrExist) {
			return dated, err
		}
		dated = stamp + "-" + strconv.Itoa(n)
	}
}
