package result

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/psimesh/psimesh/coordinator/curve"
	"github.com/psimesh/psimesh/proto"
)

// Checkpoint is a whole run after one round.
type Checkpoint struct {
	Round      int
	States     [][]byte // each agent's
	Observer   []byte
	Curve      curve.Curve
	Recoveries int
}

const (
	checkpointSuffix = ".checkpoint"
	// The one before the latest stands in for it if that is torn.
	keptCheckpoints = 2
)

// SaveCheckpoint returns once c is whole on the disk.
func (f *Folder) SaveCheckpoint(c *Checkpoint) error {
	if c.Round == 0 {
		return nil // the plan says as much
	}
	if err := f.writeSealed(path.Join(checkpointDir, fmt.Sprintf("%010d%s", c.Round, checkpointSuffix)), c); err != nil {
		return err
	}
	paths, err := f.checkpoints()
	for _, old := range paths[min(len(paths), keptCheckpoints):] {
		err = errors.Join(err, os.Remove(old))
	}
	return err
}

// checkpoints lists their paths, the latest first.
func (f *Folder) checkpoints() (paths []string, err error) {
	entries, err := os.ReadDir(f.Path(checkpointDir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range slices.Backward(entries) {
		if strings.HasSuffix(entry.Name(), checkpointSuffix) {
			paths = append(paths, f.Path(path.Join(checkpointDir, entry.Name())))
		}
	}
	return paths, err
}

// LatestCheckpoint returns the latest that is whole, or nil if there is none.
// It tells skipped of each torn one, and removes it.
func (f *Folder) LatestCheckpoint(skipped func(error)) (*Checkpoint, error) {
	paths, err := f.checkpoints()
	for _, path := range paths {
		c, err := readSealed[Checkpoint](path)
		if !errors.Is(err, errTorn) {
			return c, err
		}
		skipped(err)
		if err := os.Remove(path); err != nil {
			return nil, err
		}
	}
	return nil, err
}

// A sealed file is a line that names its format, a SHA-256, and what that covers.
const sealLine = "psimesh format 1\n"

var errTorn = errors.New("the file is torn or damaged")

func (f *Folder) writeSealed(name string, value any) error {
	data := proto.Encode(value)
	sum := sha256.Sum256(data)
	return f.write(name, true, func(w io.Writer) error {
		_, err := io.Copy(w, io.MultiReader(strings.NewReader(sealLine), bytes.NewReader(sum[:]), bytes.NewReader(data)))
		return err
	})
}

func readSealed[T any](path string) (*T, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var version int
	if _, err := fmt.Fscanf(bytes.NewReader(data), "psimesh format %d\n", &version); err == nil && version > Format {
		return nil, fmt.Errorf("%s has format %d, from a later release of psimesh", path, version)
	}
	data, ok := bytes.CutPrefix(data, []byte(sealLine))
	if !ok || len(data) < sha256.Size || sha256.Sum256(data[sha256.Size:]) != [sha256.Size]byte(data) {
		return nil, fmt.Errorf("%s: %w", path, errTorn)
	}
	return proto.Decode[T](data[sha256.Size:])
}
