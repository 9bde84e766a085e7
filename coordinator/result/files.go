package result

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/psimesh/psimesh/internal/confine"
)

// Write makes or replaces a file, by rename, so that it is whole or absent.
func (f *Folder) Write(name string, write func(io.Writer) error) error {
	return confine.Write(f.Dir, name, write)
}

// writeDurably is Write for a file that must be on the disk before it gets its name.
func (f *Folder) writeDurably(name string, write func(io.Writer) error) error {
	return confine.WriteDurably(f.Dir, name, write)
}

func (f *Folder) writeJSON(name string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return f.writeDurably(name, bytesOf(append(data, '\n')))
}

// Copy is Write for the contents of the file at source, to whose readers it restricts the folder.
func (f *Folder) Copy(name, source string) error {
	if err := f.Restrict(source); err != nil {
		return err
	}
	return f.Write(name, confine.From(source))
}

// Restrict shuts everyone out of the folder who cannot read the file at source.
func (f *Folder) Restrict(source string) error { return confine.Restrict(f.Dir, source) }

func bytesOf(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// readCSV returns all the rows of a table, with its header.
func readCSV(path string) ([][]string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	rows, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return rows, nil
}

// checkFormat refuses a file that this release cannot read.
func checkFormat(path string, format int) error {
	if format > Format {
		return fmt.Errorf("%s has format %d, from a later release of psimesh", path, format)
	}
	return nil
}
