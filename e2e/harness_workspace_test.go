package e2e

import (
	"encoding/csv"
	"encoding/xml"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/testkit"
)

// workspace is an empty folder that commands run in.
type workspace struct {
	t   *testing.T
	dir string
	env []string
	// lifetime, if set, replaces hangTimeout as the limit on its processes.
	lifetime time.Duration
}

func newWorkspace(t *testing.T) *workspace { return &workspace{t: t, dir: t.TempDir()} }

func (w *workspace) path(parts ...string) string {
	return filepath.Join(append([]string{w.dir}, parts...)...)
}

// write makes a file, and returns its name.
func (w *workspace) write(name, text string) string {
	w.t.Helper()
	testkit.NoError(w.t, os.MkdirAll(filepath.Dir(w.path(name)), 0o777))
	testkit.NoError(w.t, os.WriteFile(w.path(name), []byte(text), 0o666))
	return name
}

func (w *workspace) read(parts ...string) string {
	w.t.Helper()
	data, err := os.ReadFile(w.path(parts...))
	testkit.NoError(w.t, err)
	return string(data)
}

func (w *workspace) readIfThere(parts ...string) string {
	data, _ := os.ReadFile(w.path(parts...)) // nothing is the right answer for a missing file
	return string(data)
}

// edit replaces the first occurrence of a phrase in a file.
func (w *workspace) edit(name, phrase, with string) {
	w.t.Helper()
	text := w.read(name)
	if !strings.Contains(text, phrase) {
		w.t.Fatalf("%s lacks %q:\n%s", name, phrase, text)
	}
	w.write(name, strings.Replace(text, phrase, with, 1))
}

// filesUnder returns the contents of the files under dir, by path.
func filesUnder(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	testkit.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		files[path] = string(data)
		return err
	}))
	return files
}

// table reads a CSV file into rows by column name.
func (w *workspace) table(parts ...string) []row {
	w.t.Helper()
	records, err := csv.NewReader(strings.NewReader(w.read(parts...))).ReadAll()
	testkit.NoError(w.t, err)
	rows := make([]row, len(records)-1)
	for i, record := range records[1:] {
		rows[i] = row{}
		for j, cell := range record {
			rows[i][records[0][j]] = cell
		}
	}
	return rows
}

type row map[string]string

// number is NaN for a cell that is empty or not a number.
func (r row) number(column string) float64 {
	value, err := strconv.ParseFloat(r[column], 64)
	if err != nil {
		return math.NaN()
	}
	return value
}

func (w *workspace) storedSummary(out string) *result.Summary {
	w.t.Helper()
	s, err := result.ReadSummary(w.path(out))
	testkit.NoError(w.t, err)
	return s
}

// copyOf returns a new workspace with the same files.
func (w *workspace) copyOf() *workspace {
	other := newWorkspace(w.t)
	testkit.NoError(w.t, os.CopyFS(other.dir, os.DirFS(w.dir)))
	return other
}

// svgTexts demands well-formed XML, and returns its text.
func svgTexts(t *testing.T, svg string) (texts []string) {
	t.Helper()
	for decoder := xml.NewDecoder(strings.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return texts
		}
		testkit.NoError(t, err)
		if text, ok := token.(xml.CharData); ok {
			texts = append(texts, string(text))
		}
	}
}
