package result

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/coordinator/schedule"
)

func TestAResumedRunWritesOnlyNewEventsAndKeepsLittleOfTheOld(t *testing.T) {
	const earlier, size = 2000, 4000
	event := func(round int) schedule.Event {
		return schedule.Event{Round: round, Message: strings.Repeat("x", size)}
	}
	path := filepath.Join(t.TempDir(), EventsFile)
	var first, second eventLog
	for round := range earlier {
		if isNew, err := first.add(path, event(round)); !isNew || err != nil {
			t.Fatalf("event %d: %v, %v", round, isNew, err)
		}
	}
	_, err := first.file.WriteString(`{"round":20`)
	if err := errors.Join(err, first.close()); err != nil {
		t.Fatal(err)
	}

	before := liveHeap()
	for _, round := range []int{0, earlier - 1, earlier} {
		if isNew, err := second.add(path, event(round)); isNew != (round == earlier) || err != nil {
			t.Errorf("after resuming, event %d: %v, %v", round, isNew, err)
		}
	}
	if kept := liveHeap() - before; kept > earlier*size/10 {
		t.Errorf("%d bytes are kept of a file of %d", kept, earlier*size)
	}
	text, err := os.ReadFile(path)
	if err := errors.Join(err, second.close()); err != nil {
		t.Fatal(err)
	}
	if lines, begun := bytes.Count(text, []byte("\n")), bytes.Count(text, []byte("{")); lines != earlier+1 || begun != lines {
		t.Errorf("the file has %d lines and %d events, want %d", lines, begun, earlier+1)
	}
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
