package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/internal/testkit"
)

const ownModule = "github.com/psimesh/psimesh"

// tool runs a program that must succeed, and returns what it printed.
func (w *workspace) tool(program string, args ...string) string {
	w.t.Helper()
	return strings.TrimSpace(w.startProgram(program, args...).exits(0).stdout.String())
}

// publish commits the checkout as it stands to a new repository, has Go fetch
// the module from there, and returns its version and a proxy that holds it.
// The fetch has a module cache of its own, since Go would remember the repository.
func publish(t *testing.T) (version, proxy string) {
	git, w := testkit.Program(t, "git"), newWorkspace(t)
	checkout, err := filepath.Abs("..")
	must(t, err)
	w.write("gitconfig", "[user]\nname = test\nemail = test@example.invalid\n"+
		"[url \"file://"+w.path("origin")+"\"]\ninsteadOf = https://"+ownModule+"\n")
	w.env = []string{
		"GIT_CONFIG_GLOBAL=" + w.path("gitconfig"), "GIT_ALLOW_PROTOCOL=file",
		"GOPRIVATE=" + ownModule, "GOPROXY=off", "GOMODCACHE=" + w.path("cache"), "GOFLAGS=-modcacherw",
	}
	w.tool(git, "init", "--bare", "--initial-branch=main", "origin")
	w.tool(git, "--git-dir", w.path("origin"), "--work-tree", checkout, "add", "--all")
	w.tool(git, "--git-dir", w.path("origin"), "--work-tree", checkout, "commit", "--message", w.dir)

	var module struct{ Version string }
	ownGo := filepath.Join(newWorkspace(t).tool("go", "-C", checkout, "env", "GOROOT"), "bin", "go")
	must(t, json.Unmarshal([]byte(w.tool(ownGo, "mod", "download", "-json", ownModule+"@main")), &module))
	return module.Version, "file://" + w.path("cache", "cache", "download")
}

// buildAsUser builds the Go example as a module of its own in w. The libraries
// come from the usual module cache, so that what is compiled already is used.
func buildAsUser(w *workspace) string {
	version, proxy := publish(w.t)
	checkout, err := filepath.Abs("..")
	must(w.t, err)
	w.tool("go", "-C", checkout, "mod", "graph") // puts the libraries' go.mod files in the cache
	cache := w.tool("go", "env", "GOMODCACHE")
	ownGo := filepath.Join(w.tool("go", "-C", checkout, "env", "GOROOT"), "bin", "go")
	w.t.Cleanup(func() {
		downloads, _ := filepath.Glob(filepath.Join(cache, "cache", "download", ownModule, "@v", version+".*"))
		for _, path := range append(downloads, filepath.Join(cache, ownModule+"@"+version)) {
			must(w.t, os.RemoveAll(path))
		}
	})

	must(w.t, os.CopyFS(w.dir, os.DirFS("../examples/extension")))
	w.env = []string{"GOPROXY=" + proxy, "GOSUMDB=off", "GOPRIVATE=", "GONOPROXY=", "GOWORK=off", "GOFLAGS=" + os.Getenv("GOFLAGS") + " -mod=mod -modcacherw -buildvcs=false"}
	w.tool(ownGo, "mod", "init", "example.com/mine")
	w.tool(ownGo, "mod", "edit", "-require", ownModule+"@"+version)
	w.tool(ownGo, "build", "-o", "mine", ".")

	// The same module tries the test that the manual shows.
	_, program, _ := strings.Cut((&workspace{t: w.t, dir: ".."}).read("docs", "library.md"), "```go\n")
	program, _, _ = strings.Cut(program, "```")
	if lines := strings.Count(program, "\n"); lines >= 20 {
		w.t.Errorf("the manual's test has %d lines", lines)
	}
	w.write("ring/ring_test.go", program)
	w.startProgram(ownGo, "test", "-v", "-vet=off", "./ring").exits(0).says("--- PASS: TestRingLearns")
	return w.path("mine")
}

func TestTheGoExampleBuildsAsAUsersModuleFromGit(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles psimesh afresh")
	}
	w := newWorkspace(t)
	mine := buildAsUser(w)

	first := w.startProgram(mine, "run", "scenario.yaml", "--json", "--out", "one").exits(0).summary()
	w.startProgram(mine, "replay", "one").exits(0)
	if spread := w.startProgram(mine, "run", "scenario.yaml", "--json", "--processes", "2").exits(0).summary(); spread.Digest != first.Digest {
		t.Error("two processes have another digest than one")
	}
	if other := w.startProgram(mine, "run", "scenario.yaml", "--json", "--set", "strategy.beta=0.7").exits(0).summary(); other.Digest == first.Digest {
		t.Error("the strategy's own key changed nothing")
	}
	w.startProgram(mine, "check", "scenario.yaml", "--set", "strategy.beta=2").exits(2).says("strategy.beta")
	w.start("run", "scenario.yaml").exits(2).says(`unknown kind "locate"`)
}
