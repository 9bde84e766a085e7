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
func (f *Folder) AddEvent(event schedule.Event) (bool, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	line, err := json.Marshal(event)
	if err == nil {
		err = f.events.open(f.Path(EventsFile))
	}
	if line = append(line, '\n'); err == nil && f.events.earlier[string(line)] > 0 {
		f.events.earlier[string(line)]--
		return false, nil
	}
	if err == nil {
		_, err = f.events.file.Write(line)
	}
	if err != nil {
		return true, fmt.Errorf("cannot record an event: %w", err)
	}
	return true, nil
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
