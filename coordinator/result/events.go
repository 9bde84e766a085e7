package result

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/zeebo/xxh3"

	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/internal/confine"
)

// eventLog appends to events.jsonl.
type eventLog struct {
	file *os.File
	// A resumed run meets some events again. These are the earlier lines, by hash, since the file may be large.
	earlier map[xxh3.Uint128]int32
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
	line, err := json.Marshal(event)
	if err := errors.Join(err, l.open(path)); err != nil {
		return false, err
	}
	line = append(line, '\n')
	if hash := xxh3.Hash128(line); l.earlier[hash] > 0 {
		l.earlier[hash]--
		return false, nil
	}
	_, err = l.file.Write(line)
	return true, err
}

func (l *eventLog) open(path string) (err error) {
	if l.file != nil {
		return nil
	}
	l.file, err = confine.OpenFile(path, os.O_RDWR|os.O_APPEND)
	if err != nil {
		return err
	}
	l.earlier = map[xxh3.Uint128]int32{}
	var whole int64
	for in := bufio.NewReader(l.file); ; {
		line, err := in.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return os.Truncate(path, whole) // a kill may have cut the last line
		}
		if err != nil {
			return err
		}
		l.earlier[xxh3.Hash128(line)]++
		whole += int64(len(line))
	}
}

func (l *eventLog) close() error {
	if l.file == nil {
		return nil
	}
	return l.file.Close()
}
