// Package result owns the run folder, and the summary of a run.
package result

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/psimesh/psimesh/proto/section"
)

// The files of a run folder.
const (
	ScenarioFile    = "scenario.yaml"
	SummaryFile     = "summary.json"
	CurvesFile      = "curves.csv"
	EstimatesFile   = "estimates.csv"
	LinksFile       = "links.csv"
	BlocksFile      = "blocks.csv"
	EventsFile      = "events.jsonl"
	LogsFile        = "logs.jsonl"
	WeightsFile     = "plan/weights.mtx"
	AgentsFile      = "plan/agents.csv"
	HostsFile       = "plan/hosts.csv"
	ReportFile      = "report.html"
	PlotsDir        = "plots"
	ViewFile        = "plan/view.json"
	Format1ViewFile = "plan/view.bin"
	JournalFile     = "journal.bin"
	recordFile      = "plan/record.json"
	planFile        = "plan/plan.bin"
	inputsDir       = "inputs"
	checkpointDir   = "checkpoints"
	lockFile        = ".lock"
)

// Runs holds the run folders that are given no place of their own, and Latest
// points to the newest.
const (
	Runs   = "runs"
	Latest = Runs + "/latest"
)

// Folder is a run folder that this process alone may write to.
type Folder struct {
	Dir  string
	lock *flock.Flock

	mu     sync.Mutex
	inputs map[section.File]string
	events eventLog
}

// Create makes a new folder: exactly out if that is given, and else one under
// runs/<name>/. It never takes a folder that holds anything.
func Create(out, name string) (*Folder, error) {
	if out == "" {
		return createDated(name)
	}
	if err := CheckEmpty(out); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(out, 0o777); err != nil {
		return nil, err
	}
	return Lock(out)
}

// CheckEmpty refuses a folder that holds anything.
func CheckEmpty(dir string) error {
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("%s is not empty, and results are never overwritten; choose another folder", dir)
	}
	return nil
}

func createDated(name string) (*Folder, error) {
	if base := filepath.Base(Latest); name == base || !filepath.IsLocal(name) {
		name = "scenario-" + base
	}
	if err := os.MkdirAll(filepath.Join(Runs, name), 0o777); err != nil {
		return nil, err
	}
	stamp := filepath.Join(name, time.Now().UTC().Format("20060102-150405"))
	for n, dated := 2, stamp; ; n, dated = n+1, stamp+"-"+strconv.Itoa(n) {
		err := os.Mkdir(filepath.Join(Runs, dated), 0o777)
		if errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		// The link is a convenience, which some file systems cannot offer.
		if link := filepath.Join(Runs, dated, ".latest"); os.Symlink(dated, link) == nil && os.Rename(link, Latest) != nil {
			_ = os.Remove(link)
		}
		return Lock(filepath.Join(Runs, dated))
	}
}

// Open takes over an existing folder, unless its run is still going.
func Open(dir string) (*Folder, error) {
	dir, err := Resolve(dir)
	if err != nil {
		return nil, err
	}
	return Lock(dir)
}

// Resolve checks that dir is a run folder, and follows runs/latest, which another run may move.
func Resolve(dir string) (string, error) {
	if _, err := os.Stat(filepath.Join(dir, ScenarioFile)); err != nil {
		return "", fmt.Errorf("%s is not a run folder: %w", dir, err)
	}
	return filepath.EvalSymlinks(dir)
}

// Lock takes any existing folder for writing, unless another process has it.
func Lock(dir string) (*Folder, error) {
	f := &Folder{Dir: dir, lock: flock.New(filepath.Join(dir, lockFile)), inputs: map[section.File]string{}}
	// Running holds the lock for an instant, so one refusal proves nothing.
	for tries := 0; ; tries++ {
		if got, err := f.lock.TryLock(); err != nil || got {
			return f, err
		} else if tries == 5 {
			return nil, fmt.Errorf("the run in %s is still going", dir)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// Running reports whether some process is writing to the folder dir.
func Running(dir string) bool {
	probe := flock.New(filepath.Join(dir, lockFile), flock.SetFlag(os.O_RDONLY))
	got, err := probe.TryRLock()
	_ = probe.Close()
	return err == nil && !got
}

// Close lets others take the folder over.
func (f *Folder) Close() error {
	return errors.Join(f.events.close(), os.Remove(f.lock.Path()), f.lock.Close())
}

// Path returns the place of one of the folder's files.
func (f *Folder) Path(name string) string { return filepath.Join(f.Dir, filepath.FromSlash(name)) }

// Write makes or replaces a file, by rename, so that it is whole or absent.
func (f *Folder) Write(name string, write func(io.Writer) error) error {
	return f.write(name, false, write)
}

// Copy is Write for the contents of the file at source.
func (f *Folder) Copy(name, source string) error {
	return f.Write(name, func(w io.Writer) error {
		r, err := os.Open(source)
		if err != nil {
			return err
		}
		_, err = io.Copy(w, r)
		return errors.Join(err, r.Close())
	})
}

// write is Write. A durable file is on the disk before it gets its name.
func (f *Folder) write(name string, durable bool, write func(io.Writer) error) error {
	path := f.Path(name)
	err := os.MkdirAll(filepath.Dir(path), 0o777)
	var file *os.File
	if err == nil {
		file, err = os.Create(path + ".part")
	}
	if err == nil {
		if err = write(file); err == nil && durable {
			err = file.Sync()
		}
		if err = errors.Join(err, file.Close()); err == nil {
			err = os.Rename(file.Name(), path)
		} else {
			_ = os.Remove(file.Name())
		}
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok && file != nil && cause.Path == file.Name() {
		err = cause.Err
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

func bytesOf(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}
