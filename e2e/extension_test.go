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

// publish commits the checkout as it stands to a new repository, has Go fetch
// the module from there, and returns its version and a proxy that holds it.
// The fetch has a module cache of its own, since Go would remember the repository.
func publish(t *testing.T) (version, proxy string) {
	git, w := testkit.Program(t, "git"), newWorkspace(t)
	checkout, err := filepath.Abs("..")
	testkit.NoError(t, err)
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
	testkit.NoError(t, json.Unmarshal([]byte(w.tool(ownGo, "mod", "download", "-json", ownModule+"@main")), &module))
	return module.Version, "file://" + w.path("cache", "cache", "download")
}

// buildAsUser builds the Go example as a module of its own in w. The libraries
// come from the usual module cache, so that what is compiled already is used.
func buildAsUser(w *workspace) string {
	version, proxy := publish(w.t)
	checkout, err := filepath.Abs("..")
	testkit.NoError(w.t, err)
	w.tool("go", "-C", checkout, "mod", "graph") // puts the libraries' go.mod files in the cache
	cache := w.tool("go", "env", "GOMODCACHE")
	ownGo := filepath.Join(w.tool("go", "-C", checkout, "env", "GOROOT"), "bin", "go")
	w.t.Cleanup(func() {
		downloads, _ := filepath.Glob(filepath.Join(cache, "cache", "download", ownModule, "@v", version+".*"))
		for _, path := range append(downloads, filepath.Join(cache, ownModule+"@"+version)) {
			testkit.NoError(w.t, os.RemoveAll(path))
		}
	})

	testkit.NoError(w.t, os.CopyFS(w.dir, os.DirFS("../examples/extension")))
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
	testkit.Slow(t)
	t.Parallel()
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

	t.Run("a strategy with a message for each link survives a cut and a kill", func(t *testing.T) {
		w.write("links.yaml", `
rounds: 1500
graph: {kind: ring, agents: 8}
task: {kind: lms, noise_variance: 0, target: {kind: common}}
strategy: {kind: pdmm, step_size: 0.1}
compression: {kind: quantise, bits: 12}
faults: [{kind: cut, links: [[2, 3]], from_round: 5}, {kind: jam, every: 4, to_round: 400}]`)
		want := w.startProgram(mine, "run", "links.yaml", "--json").exits(0).summary()
		killed := w.startProgram(mine, "run", "links.yaml", "--json", "--out", "killed", "--processes", "2", "--set", "pace=3ms", frequentCheckpoints)
		w.awaitCheckpoint("killed")
		w.killChild("killed", "host 1")
		got := killed.exits(0).summary()
		if got.Digest != want.Digest || *got.Recoveries != 1 || !(*got.MSD < -100) {
			t.Errorf("digest %s after %d recoveries at %.1f dB, want %s after 1", got.Digest, *got.Recoveries, *got.MSD, want.Digest)
		}
		// In round 4 all 16 link directions are up, and in the other 99 only 14.
		if jam := got.Faults.Faults[1]; jam.Dropped != 16+99*14 {
			t.Errorf("the jam dropped %v frames", jam.Dropped)
		}
	})
}
