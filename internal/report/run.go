package report

import (
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/psimesh/psimesh/coordinator/curve"
)

// RunFile keeps a Run in its folder.
const RunFile = "plan/view.bin"

// Run is all that the figures of a run are drawn from.
type Run struct {
	Curve curve.Curve
}

// Encode writes what ReadRun reads.
func (r *Run) Encode(w io.Writer) error { return gob.NewEncoder(w).Encode(r) }

// ReadRun reads the Run that the folder dir keeps.
func ReadRun(dir string) (*Run, error) {
	file, err := os.Open(filepath.Join(dir, filepath.FromSlash(RunFile)))
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	r := &Run{}
	if err := gob.NewDecoder(file).Decode(r); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", file.Name(), err)
	}
	return r, nil
}
