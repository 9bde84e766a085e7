package logs

import (
	"bytes"
	"cmp"
	"encoding/json"
	"sync"

	"go.uber.org/zap"
)

// maxWaitingBytes bounds the lines that wait for a file, or for the coordinator.
const maxWaitingBytes = 1 << 20

// Outbox holds a member's lines until they are sent to the coordinator. It never
// makes a writer wait: past its size it drops lines, and says how many.
type Outbox struct {
	mu      sync.Mutex
	lines   []byte
	dropped int
}

func (o *Outbox) Write(line []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.lines)+len(line) > maxWaitingBytes {
		o.dropped += bytes.Count(line, []byte{'\n'})
	} else {
		o.lines = append(o.lines, line...)
	}
	return len(line), nil
}

// Take empties the outbox.
func (o *Outbox) Take() []byte {
	o.mu.Lock()
	defer o.mu.Unlock()
	lines := o.lines
	if o.dropped > 0 {
		// The warning is signed by the writer of the first line that was kept.
		var from struct{ Run, Role string }
		first, _, _ := bytes.Cut(lines, []byte{'\n'})
		_ = json.Unmarshal(first, &from)
		all := bytes.NewBuffer(lines)
		New(all, from.Run, cmp.Or(from.Role, Coordinator)).Warn("dropped log lines", zap.Int("dropped", o.dropped))
		lines = all.Bytes()
	}
	o.lines, o.dropped = nil, 0
	return lines
}
