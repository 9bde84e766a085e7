// Package result owns the run folder, and the summary of a run.
//
// It is not a supported API.
package result

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/psimesh/psimesh/internal/confine"
	"github.com/psimesh/psimesh/proto/section"
)

// The files of a run folder.
const (
	ScenarioFile    = "scenario.yaml"
	SummaryFile     = "summary.json"
	CurvesFile      = "curves.csv"
	AgentErrorsFile = "agent-errors.csv"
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
	planDir         = "plan"
	inputsDir       = "inputs"
	checkpointDir   = "checkpoints"
	lockFile        = ".lock"
	leaseFile       = ".alive"
)

// Runs holds the run folders that are given no place of their own, and Latest
// points to the newest.
const (
	Runs   = "runs"
	Latest = Runs + "/latest"
)

// Folder is a run folder that this process alone may write to. Nothing that is
// written through it lands outside, or is readable by more users than the folder.
type Folder struct {
	Dir  string
	lock *folderLock

	created bool   // by this process
	dated   string // its place under Runs, if Latest is to point to it

	mu     sync.Mutex
	inputs map[section.File]string
	record *record // nil in a folder of format 1
	events eventLog
}

// Open takes over an existing run folder, unless its run is still going.
func Open(dir string) (*Folder, error) {
	dir, err := Resolve(dir)
	if err != nil {
		return nil, err
	}
	f, err := Lock(dir)
	if err == nil {
		f.dated = datedPlace(dir)
	}
	return f, err
}

// Resolve checks that dir is a run folder, and follows runs/latest, which another run may move.
func Resolve(dir string) (string, error) {
	dir = Follow(dir)
	_, err := os.Stat(filepath.Join(dir, ScenarioFile))
	if err != nil && isUnstarted(dir) && !Running(dir) {
		return "", fmt.Errorf("the run in %s was killed before it began; run its scenario again, with --out %[1]s if you like", dir)
	}
	if err != nil {
		return "", fmt.Errorf("%s is not a run folder: %w", dir, err)
	}
	return filepath.EvalSymlinks(dir)
}

// Lock takes any existing folder for writing, unless another process has it.
func Lock(dir string) (*Folder, error) {
	if err := checkFilesArePlain(dir); err != nil {
		return nil, err
	}
	f, err := acquire(dir)
	if err != nil {
		return nil, err
	}
	f.record, err = readRecord(dir)
	for _, name := range []string{LogsFile, EventsFile, JournalFile} {
		err = errors.Join(err, confine.Unshare(f.Path(name)))
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// checkFilesArePlain refuses a link, through which a write could leave the folder,
// and a pipe or a device. Inputs are only read, and may be links.
func checkFilesArePlain(dir string) error {
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist) && name != ".": // a run that is still going has removed it
			return nil
		case err != nil:
			return fmt.Errorf("%s: %w", dir, err)
		case entry.IsDir() || entry.Type().IsRegular() || strings.Contains("/"+name, "/"+inputsDir+"/"):
			return nil
		}
		return fmt.Errorf("%s is a link or a special file, and psimesh writes nothing outside a run folder; remove it, or put a copy in its place", filepath.Join(dir, name))
	})
}

func acquire(dir string) (*Folder, error) {
	lock, err := lockFolder(dir)
	if err != nil {
		return nil, err
	}
	return &Folder{Dir: dir, lock: lock, inputs: map[section.File]string{}}, nil
}

// Close lets others take the folder over. A new one whose plan could not be
// written is left empty.
func (f *Folder) Close() error {
	var err error
	if f.created && isUnstarted(f.Dir) {
		err = f.clearUnstarted()
	}
	return errors.Join(err, f.events.close(), f.lock.release())
}

// Path returns the place of one of the folder's files.
func (f *Folder) Path(name string) string { return filepath.Join(f.Dir, name) }
