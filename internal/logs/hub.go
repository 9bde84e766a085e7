package logs

import (
	"io"
	"os"
	"sync"

	"github.com/psimesh/psimesh/internal/confine"
)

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
