package scenario

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/psimesh/psimesh/proto/section"
)

// Document is a scenario as it was written, open to overrides.
type Document struct {
	// Name is that of the file without its extension, or of the example.
	Name string
	root *node
	// Flags wait here, because they go over each case.
	overrides []entry
	sweeps    []axis
	// sweepDropped says that a flag took away some of the scenario's sweep.
	sweepDropped bool
}

// Open reads a scenario file.
func Open(path string) (*Document, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	return Read(file, path)
}

// Read reads a scenario. The path names it in errors, and its folder is what
// the scenario's own paths are relative to.
func Read(r io.Reader, path string) (*Document, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder())), MaxBytes+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("%s: a scenario may have at most %d bytes; is this the right file?", path, MaxBytes)
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	root, err := parse(text, &source{name: path, dir: filepath.Dir(path), lines: strings.Split(text, "\n")})
	if err != nil {
		return nil, err
	}
	if root.form != mapping {
		return nil, root.place.errorf("", "want a scenario such as {graph: {kind: ring, agents: 10}}, not %s", root.form)
	}
	root.isRoot = true
	return &Document{Name: strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), root: root}, nil
}

// Clone returns a copy that can be overridden on its own.
func (d *Document) Clone() *Document {
	return &Document{d.Name, d.root.clone(), slices.Clone(d.overrides), slices.Clone(d.sweeps), d.sweepDropped}
}

// Locate adds a line to an error that blames a key, and returns any other as it is.
func (d *Document) Locate(err error) error {
	blame, ok := errors.AsType[*section.Error](err)
	if !ok {
		return err
	}
	nearest, _ := d.root.nearest(blame.Key)
	if nearest == d.root {
		return &Error{place{source: d.root.place.source}, blame.Key, blame.Err}
	}
	return &Error{nearest.place, blame.Key, blame.Err}
}
