package result

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/internal/confine"
)

// eventLog appends to events.jsonl.
type eventLog struct {
	file *os.File
	// A resumed run meets some events again. These are the lines of before.
	earlier map[string]int
}

// AddEvent appends a line to events.jsonl, unless an earlier attempt at this run
// wrote it. It reports whether the event is new.
func (f *Folder) AddEvent(event schedule.Event) (isNew bool, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	isNew, err = f.events.add(f.Path(EventsFile), event)
	if err != nil {
		return true, fmt.Errorf("cannot record an event: %w", err)
	}
	return isNew, nil
}

func (l *eventLog) add(path string, event schedule.Event) (isNew bool, err error) {
	data, err := json.Marshal(event)
	if err := errors.Join(err, l.open(path)); err != nil {
		return false, err
	}
	line := string(data) + "\n"
	if l.earlier[line] > 0 {
		l.earlier[line]--
		return false, nil
	}
	_, err = l.file.WriteString(line)
	return true, err
}

func (l *eventLog) open(path string) (err error) {
	if l.file != nil {
		return nil
	}
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	data = data[:bytes.LastIndexByte(data, '\n')+1] // a kill may have cut the last line
	l.earlier = map[string]int{}
	for line := range bytes.Lines(data) {
		l.earlier[string(line)]++
	}
	if l.file, err = confine.OpenFile(path, os.O_WRONLY|os.O_APPEND); err != nil {
		return err
	}
	return os.Truncate(path, int64(len(data)))
}

func (l *eventLog) close() error {
	if l.file == nil {
		return nil
	}
	return l.file.Close()
}
