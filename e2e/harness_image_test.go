package e2e

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/psimesh/psimesh/internal/testkit"
)

// The images of this test run. Nothing is pulled: the Dockerfile is built on a
// stand-in for the golang image, made of the local toolchain and its caches.
var (
	testImage    = fmt.Sprintf("psimesh-test:%d", os.Getpid())
	standInImage = testImage + "-golang"
	stageImage   = testImage + "-build"

	images struct {
		sync.Mutex
		users int
		built func() error
	}
)

// needImage must come before t.Parallel, so that the image is built once and
// removed after its last user. What it returns waits for the build.
func needImage(t *testing.T) (await func()) {
	t.Helper()
	if testing.Short() {
		t.Skip("containers are slow")
	}
	if out, err := exec.Command(testkit.Program(t, "docker"), "info").CombinedOutput(); err != nil {
		testkit.Missing(t, fmt.Sprintf("the Docker engine does not answer: %v\n%s", err, out))
	}
	images.Lock()
	defer images.Unlock()
	if images.users++; images.users == 1 {
		images.built = sync.OnceValue(buildImages)
		go images.built() //nolint:errcheck // await reports it
	}
	built := images.built
	t.Cleanup(func() {
		images.Lock()
		defer images.Unlock()
		if images.users--; images.users == 0 {
			_ = built()
			_ = exec.Command("docker", "rmi", testImage, stageImage, standInImage).Run() // a failed build leaves only some
		}
	})
	return func() { t.Helper(); testkit.NoError(t, built()) }
}

func buildImages() error {
	files, err := standInFiles()
	if err != nil {
		return err
	}
	archive, packing := io.Pipe()
	go func() { packing.CloseWithError(writeArchive(packing, files)) }()
	defer archive.Close() //nolint:errcheck // it only frees the writer
	_, err = runAtRoot(archive, "docker", "import", "--change",
		"ENV PATH=/go/bin GOCACHE=/cache GOPATH=/gopath GOPROXY=file:///proxy GOSUMDB=off GOTOOLCHAIN=local", "-", standInImage)
	for _, target := range [][]string{{"--target=build", "--tag", stageImage}, {"--tag", testImage}} {
		if err == nil {
			_, err = runAtRoot(nil, "docker", append([]string{"build", "--force-rm", "--build-arg=BUILDER=" + standInImage, "."}, target...)...)
		}
	}
	return err
}

// runAtRoot runs a command at the root of the repository, and returns the lines that it printed.
func runAtRoot(stdin io.Reader, name string, args ...string) ([]string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr, cmd.Env = "..", stdin, &stderr, append(os.Environ(), "CGO_ENABLED=0")
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s%s", cmd, err, out, &stderr)
	}
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' }), nil
}

// standInFiles maps paths in the stand-in to local files.
func standInFiles() (map[string]string, error) {
	dirs, err1 := runAtRoot(nil, "go", "env", "GOROOT", "GOMODCACHE", "GOCACHE")
	modules, err2 := runAtRoot(nil, "go", "mod", "download", "-json")
	// With the Dockerfile's flags, so that the build inside finds it all compiled.
	compiled, err3 := runAtRoot(nil, "go", "list", "-trimpath", "-gcflags=all=-dwarf=false", "-export", "-deps", "-f={{.Export}}", "./cmd/psimesh")
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, err
	}
	files := map[string]string{"etc/ssl/certs/ca-certificates.crt": os.DevNull, "tmp/.keep": os.DevNull}
	add := func(to, from string, wanted func(path string) bool) error {
		return fs.WalkDir(os.DirFS(from), ".", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && wanted(path) {
				files[to+"/"+path] = filepath.Join(from, path)
			}
			return err
		})
	}
	toolchain := func(path string) bool {
		top, _, _ := strings.Cut(path, "/")
		return top == path || top == "bin" || top == "pkg" || top == "lib" ||
			top == "src" && !strings.HasPrefix(path, "src/cmd/") && !strings.Contains(path, "/testdata/") && !strings.HasSuffix(path, "_test.go")
	}
	listed := strings.Join(modules, "\n")
	module := func(path string) bool {
		if strings.HasPrefix(path, ownModule+"/") { // buildAsUser adds and removes these at any time
			return false
		}
		return strings.HasSuffix(path, ".mod") || strings.Contains(listed, "/"+path+`"`)
	}
	outputs := map[string]bool{}
	for _, path := range compiled {
		outputs[strings.TrimSuffix(filepath.Base(path), "-d")] = true
	}
	// The cache holds outputs, and for each action a line whose third word names its output.
	cached := func(path string) bool {
		if strings.HasSuffix(path, "-a") {
			line, _ := os.ReadFile(filepath.Join(dirs[2], path)) // one that is lost is compiled again
			words := strings.Fields(string(line))
			return len(words) > 2 && outputs[words[2]]
		}
		return outputs[strings.TrimSuffix(filepath.Base(path), "-d")]
	}
	return files, errors.Join(add("go", dirs[0], toolchain), add("proxy", filepath.Join(dirs[1], "cache", "download"), module), add("cache", dirs[2], cached))
}

func writeArchive(w io.Writer, files map[string]string) error {
	archive := tar.NewWriter(w)
	for name, path := range files {
		data, err := os.ReadFile(path)
		if err == nil {
			err = archive.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(data))})
		}
		if err == nil {
			_, err = archive.Write(data)
		}
		if err != nil {
			return err
		}
	}
	return archive.Close()
}
