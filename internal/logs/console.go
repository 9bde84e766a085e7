package logs

import (
	"bytes"
	"io"
	"sync"
	"sync/atomic"

	"go.uber.org/zap/zapcore"
)

// Console takes JSON lines, and prints them for people. Like an Outbox it never
// makes a writer wait, even for a pipe that nobody reads. Sync it before exit.
type Console struct {
	Out   io.Writer
	Paint Paint
	Show  func(*Entry) bool // called for one entry at a time
	JSON  bool              // prints the lines as they are

	waiting  Outbox
	due      atomic.Bool
	printing sync.Mutex
}

// NewConsole returns a console for the lines of the given level and above.
func NewConsole(out io.Writer, level zapcore.Level) *Console {
	return &Console{Out: out, Paint: PaintFor(out), Show: func(e *Entry) bool { return e.Level >= level }}
}

// Write takes whole JSON lines.
func (c *Console) Write(lines []byte) (int, error) {
	n, err := c.waiting.Write(lines)
	if c.due.CompareAndSwap(false, true) {
		go c.Sync() //nolint:errcheck // there is nowhere left to report it
	}
	return n, err
}

// Sync prints what is waiting.
func (c *Console) Sync() error {
	c.printing.Lock()
	defer c.printing.Unlock()
	c.due.Store(false)
	var text []byte
	for line := range bytes.Lines(c.waiting.Take()) {
		switch e := Parse(line); {
		case !c.Show(e):
		case c.JSON:
			text = append(text, e.line...)
		default:
			text = append(append(text, e.Text(c.Paint)...), '\n')
		}
	}
	if text == nil {
		return nil
	}
	_, err := c.Out.Write(text)
	return err
}
