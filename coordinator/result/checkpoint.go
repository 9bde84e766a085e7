package result

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/psimesh/psimesh/internal/confine"
	"github.com/psimesh/psimesh/internal/curve"
	"github.com/psimesh/psimesh/proto"
)

// Checkpoint is a run in lockstep after one round. Its members' states stay on the disk.
type Checkpoint struct {
	Round      int
	Recoveries int
	Curve      curve.Curve

	path    string
	offsets map[int]int64 // of each agent's state, and the observer's
}

const (
	checkpointSuffix = ".checkpoint"
	unfinishedFile   = checkpointDir + "/next.part"
)

// Checkpoints writes a run's checkpoints, each state as it comes. The one before
// the latest is kept, to stand in for it if that is torn.
type Checkpoints struct {
	folder *Folder
	latest Checkpoint

	// The one that is being written.
	next   Checkpoint
	order  []int
	file   *os.File
	out    *bufio.Writer
	offset int64
	took   time.Duration
}

// Checkpoints returns the writer for a run that goes on from one, which may be zero. Close it when done.
func (f *Folder) Checkpoints(from Checkpoint) *Checkpoints {
	return &Checkpoints{folder: f, latest: from}
}

// BeginCheckpoint gives up any that was not committed.
func (c *Checkpoints) BeginCheckpoint(round int) (err error) {
	c.Close()
	name := path.Join(checkpointDir, fmt.Sprintf("%010d%s", round, checkpointSuffix))
	*c = Checkpoints{folder: c.folder, latest: c.latest, next: Checkpoint{Round: round, path: c.folder.Path(name), offsets: map[int]int64{}}}
	if err := confine.MakeFolder(c.folder.Dir, checkpointDir); err != nil {
		return c.failure(err)
	}
	c.file, err = confine.OpenFile(c.folder.Path(unfinishedFile), os.O_WRONLY|os.O_TRUNC)
	c.out = bufio.NewWriterSize(c.file, 64<<10)
	return c.failure(err)
}

// PutState adds an agent's state, or the observer's.
func (c *Checkpoints) PutState(agent int, state []byte) error {
	began := time.Now()
	c.order = append(c.order, agent)
	c.next.offsets[agent] = c.offset
	c.offset += int64(proto.RecordHeaderSize + len(state))
	err := proto.WriteRecord(c.out, state)
	c.took += time.Since(began)
	return c.failure(err)
}

// CommitCheckpoint returns once it is whole on the disk, with the time that all its writing took.
func (c *Checkpoints) CommitCheckpoint(recoveries int, points curve.Curve) (time.Duration, error) {
	began := time.Now()
	stored := proto.Checkpoint{Round: c.next.Round, Recoveries: recoveries, Order: c.order}
	for _, point := range points {
		stored.Curve = append(stored.Curve, proto.Point(point))
	}
	err := errors.Join(proto.WriteRecord(c.out, proto.EncodeCheckpoint(stored)), c.out.Flush(), c.file.Sync(), c.file.Close())
	if err == nil {
		err = os.Rename(c.file.Name(), c.next.path)
	}
	if err != nil {
		return 0, c.failure(err)
	}
	c.file = nil
	paths, err := c.folder.checkpoints()
	for _, old := range paths {
		if old != c.next.path && old != c.latest.path {
			err = errors.Join(err, os.Remove(old))
		}
	}
	c.latest = c.next
	return c.took + time.Since(began), err
}

func (c *Checkpoints) failure(err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", c.next.path, err)
	}
	return nil
}

// Close gives up any checkpoint that was not committed.
func (c *Checkpoints) Close() {
	if c.file != nil {
		_ = c.file.Close() // it is thrown away
		_ = os.Remove(c.folder.Path(unfinishedFile))
		c.file = nil
	}
}

// States returns those of the latest checkpoint, for the agents from first up to end.
func (c *Checkpoints) States(first, end int) (states [][]byte, err error) {
	file, err := os.Open(c.latest.path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	for agent := first; agent < end; agent++ {
		offset, has := c.latest.offsets[agent]
		if !has {
			return nil, fmt.Errorf("%s is of a run with other agents", file.Name())
		}
		record, err := proto.ReadRecord(io.NewSectionReader(file, offset, 1<<62))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name(), err)
		}
		states = append(states, record.Data)
	}
	return states, nil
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

// LatestCheckpoint returns the latest that is whole, or a zero one if there is
// none. It tells remark why it passes over any.
func (f *Folder) LatestCheckpoint(warn func(string)) (Checkpoint, error) {
	paths, err := f.checkpoints()
	for _, path := range paths {
		c, err := readCheckpoint(path)
		switch {
		case errors.Is(err, errFormat1):
			warn("The checkpoints are of an earlier release, so the run is computed again from its first round, to the same result.")
			return Checkpoint{}, nil
		case errors.Is(err, proto.ErrDamaged):
			warn(fmt.Sprintf("%s: %v; using the checkpoint before it", path, err))
		default:
			return c, err
		}
	}
	return Checkpoint{}, err
}

var errFormat1 = errors.New("a checkpoint of format 1")

// readCheckpoint checks every record, and keeps only the last.
func readCheckpoint(path string) (Checkpoint, error) {
	file, err := os.Open(path)
	if err != nil {
		return Checkpoint{}, err
	}
	defer file.Close() //nolint:errcheck // only read
	in := bufio.NewReader(file)
	if line, _ := in.Peek(len(formatLine(1))); string(line) == formatLine(1) {
		return Checkpoint{}, errFormat1
	}
	var last proto.Record
	var offsets []int64
	for offset := int64(0); ; offset += int64(proto.RecordHeaderSize + len(last.Data)) {
		record, err := proto.ReadRecord(in)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return Checkpoint{}, err
		}
		last = record
		offsets = append(offsets, offset)
	}
	stored, err := proto.DecodeCheckpoint(last)
	if err != nil || stored.Round == 0 || len(stored.Order) != len(offsets)-1 {
		return Checkpoint{}, proto.ErrDamaged
	}
	c := Checkpoint{Round: stored.Round, Recoveries: stored.Recoveries, path: path, offsets: map[int]int64{}}
	for i, agent := range stored.Order {
		c.offsets[agent] = offsets[i]
	}
	for _, point := range stored.Curve {
		c.Curve = append(c.Curve, curve.Point(point))
	}
	return c, nil
}
