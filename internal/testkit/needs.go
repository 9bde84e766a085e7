package testkit

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/proto/section"
)

// Missing ends a test that cannot run here.
func Missing(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("PSIMESH_NO_SKIP") != "" {
		t.Fatalf("this test must run in CI, but %s", why)
	}
	t.Skip(why)
}

// Shared returns a path under the folder of public data sets, such as "data/graphs/karate.mtx".
func Shared(t testing.TB, path string) string {
	t.Helper()
	root := os.Getenv("PSIMESH_SHARED")
	if root == "" {
		Missing(t, "PSIMESH_SHARED does not name the folder of public data sets")
	}
	return filepath.Join(root, path)
}

// Program returns the path of an installed program.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name+" is not installed")
	}
	return path
}

// Files serves the given contents by name, and any other name from the disk.
type Files map[section.File]string

// Open implements section.Files.
func (f Files) Open(name section.File) (io.ReadCloser, error) {
	if text, ok := f[name]; ok {
		return io.NopCloser(strings.NewReader(text)), nil
	}
	return os.Open(string(name))
}
