package result

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/psimesh/psimesh/internal/confine"
	"github.com/psimesh/psimesh/internal/machine"
)

// Origin says what computed a run. Digests repeat only on one CPU architecture.
type Origin struct {
	Release      string `json:"release,omitempty"`
	Architecture string `json:"architecture,omitempty"`
}

// ThisOrigin describes the running program, which may be a user's that imports psimesh.
func ThisOrigin() Origin { return Origin{Release: machine.Release(), Architecture: runtime.GOARCH} }

// record is plan/record.json: what began the run, and what it was given. A
// folder of format 1 has none.
type record struct {
	Format int `json:"format"`
	Origin
	// Files holds the SHA-256 of each file that must not change, by its name in the folder.
	Files map[string]string `json:"files,omitempty"`
	// Scenario is scenario.yaml as psimesh last wrote it, and NextScenario what it was about to write.
	Scenario     string `json:"scenario,omitempty"`
	NextScenario string `json:"next_scenario,omitempty"`
}

// Seal records the contents of some more of a folder's files, so that CheckEdits can tell a change.
func (f *Folder) Seal(names []string) error {
	if f.record.Files == nil {
		f.record.Files = map[string]string{}
	}
	for _, name := range names {
		sum, err := checksum(f.Path(name))
		if err != nil {
			return err
		}
		f.record.Files[name] = sum
	}
	return f.writeJSON(recordFile, f.record)
}

func checksum(path string) (string, error) {
	hash := sha256.New()
	err := confine.From(path)(hash)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// readRecord returns nil for a folder that has none.
func readRecord(dir string) (*record, error) {
	path := filepath.Join(dir, recordFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	r := &record{}
	if err := json.Unmarshal(data, r); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	if err := checkFormat(path, r.Format); err != nil {
		return nil, err
	}
	return r, nil
}
