//go:build unix

package compose

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestOnlyWhatIsAskedForAtTheStartIsHandedOver(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	root := t.TempDir()
	shared, err := os.MkdirTemp("", "files") //nolint:usetesting // a socket's path must be short
	check(err)
	defer os.RemoveAll(shared) //nolint:errcheck // scratch
	for _, name := range []string{"project/.env", "project/study/mine.yaml", "project/net.edges", "scenario/mine.yaml", "etc/passwd"} {
		check(os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o777))
		check(os.WriteFile(filepath.Join(root, name), []byte(name), 0o600))
	}
	served := make(chan error)
	go func() { served <- serveFiles(t.Context(), root, shared) }()
	files, err := dialFiles(t.Context(), shared)
	check(err)
	for outside, want := range map[string]string{"./study/mine.yaml": shared + "/project/study/mine.yaml", "/home/me/mine.yaml": shared + "/scenario/mine.yaml", "./demo": "demo"} {
		if got, err := files.Scenario(outside); got != want || err != nil {
			t.Errorf("%s is at %s, %v; want %s", outside, got, err, want)
		}
	}
	for _, name := range []string{"/project/net.edges", "/project/net.edges", "/project/absent", "/project/study", "/project/../etc/passwd"} {
		check(files.Fetch(shared + name))
	}
	check(files.Done())
	check(files.Fetch(shared + "/project/.env"))
	// Nor does a coordinator that was restarted get any more.
	check(files.Close())
	files, err = dialFiles(t.Context(), shared)
	check(err)
	check(files.Fetch(shared + "/project/.env"))

	var copied []string
	check(fs.WalkDir(os.DirFS(shared), ".", func(name string, entry fs.DirEntry, err error) error {
		check(err)
		info, err := entry.Info()
		if entry.Type().IsRegular() {
			copied = append(copied, name+" "+info.Mode().String())
		}
		return err
	}))
	if want := []string{"project/net.edges -rw-------", "project/study/mine.yaml -rw-------", "scenario/mine.yaml -rw-------"}; !slices.Equal(copied, want) {
		t.Errorf("the volume holds %q", copied)
	}
	check(files.End(Ended{Code: 3, Message: "it failed"}))
	check(files.Close())
	check(<-served)
	if left, _ := os.ReadDir(shared); len(left) != 1 {
		t.Errorf("%v is left in the volume", left)
	}
	_, err = dialFiles(t.Context(), shared)
	if ended, ok := errors.AsType[*Ended](err); !ok || ended.Code != 3 {
		t.Errorf("a coordinator that comes after the end gets %v", err)
	}
}
