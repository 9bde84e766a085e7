package logs

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
)

// chunkBytes is about how much a reader gets at a time.
const chunkBytes = 64 << 10

// Chunk is some whole lines of a log file. Readers ask for each in turn, so one
// that stalls holds up nothing.
type Chunk struct {
	Lines []byte `json:"lines"`
	Next  int64  `json:"next"` // the offset after them
	More  bool   `json:"more"` // the file may hold more already
}

// ReadChunk reads from an offset. A file that is not there yet is empty, and a
// line that is not whole yet is left for the next time.
func ReadChunk(path string, offset int64) (Chunk, error) {
	c := Chunk{Next: offset}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	} else if err != nil {
		return c, err
	}
	defer file.Close() //nolint:errcheck // only read
	lines := bufio.NewReader(io.NewSectionReader(file, offset, math.MaxInt64))
	for len(c.Lines) < chunkBytes {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return c, nil
		} else if err != nil {
			return c, err
		}
		c.Lines = append(c.Lines, line...)
		c.Next = c.Next + int64(len(line))
	}
	c.More = true
	return c, nil
}
