// Package logs carries every role's zap logs to the terminal and the run folder.
package logs

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"os"
	"sync"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/psimesh/psimesh/internal/confine"
)

// The roles that log.
const (
	Agent       = "agent"
	Coordinator = "coordinator"
	Observer    = "observer"
	Broker      = "broker"
)

// maxWaitingBytes bounds the lines that wait for a file, or for the coordinator.
const maxWaitingBytes = 1 << 20

// New returns a logger that writes JSON lines to w.
func New(w io.Writer, run, role string) *zap.Logger {
	encoder := zapcore.NewJSONEncoder(zapcore.EncoderConfig{
		TimeKey: "time", LevelKey: "level", MessageKey: "message",
		EncodeTime: zapcore.RFC3339NanoTimeEncoder, EncodeLevel: zapcore.LowercaseLevelEncoder, EncodeDuration: zapcore.StringDurationEncoder,
	})
	return zap.New(zapcore.NewCore(encoder, zapcore.AddSync(w), zap.DebugLevel)).With(zap.String("run", run), zap.String("role", role))
}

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

// Hub is where a coordinator's process gathers all roles' lines.
type Hub struct {
	Console io.Writer // if set, it gets every line too, and must not wait

	mu    sync.Mutex
	file  *os.File
	early Outbox
}

// Write takes whole JSON lines.
func (h *Hub) Write(lines []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.show(lines)
	if h.file == nil {
		return h.early.Write(lines)
	}
	return h.file.Write(lines)
}

// Print gives the console alone some lines that another hub keeps.
func (h *Hub) Print(lines []byte) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.show(lines)
}

func (h *Hub) show(lines []byte) {
	if h.Console != nil && len(lines) > 0 {
		_, _ = h.Console.Write(lines) // the file matters more
	}
}

// Keep appends lines to the file at path, those that waited for one first, until stop is called.
func (h *Hub) Keep(path string) (stop func() error, err error) {
	file, err := confine.OpenFile(path, os.O_WRONLY|os.O_APPEND)
	if err != nil {
		return nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.file = file
	_, err = file.Write(h.early.Take())
	return func() error {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.file = nil
		return file.Close()
	}, err
}
