//go:build unix

package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/cpu"

	"github.com/psimesh/psimesh"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/testkit"
)

const release1 = "testdata/release1"

// changedByFixes holds the digests of released examples that a fix has changed,
// by example and run folder. Say which fix beside each.
var changedByFixes = map[string]string{
	// Each graph of a sequence has its own weights.
	"faults-churn/3-time-varying": "2024c0eb5a6edc81cefaa68dfd43f6f2064c201c442a2b80c5c8666e5d9e7b4b",
}

// needReleasedCPU skips where the first release would have rounded otherwise:
// Go fuses multiplications on other architectures, and math.Exp goes by FMA.
func needReleasedCPU(t *testing.T) {
	t.Helper()
	if !cpu.X86.HasFMA {
		t.Skip("the released digests are those of amd64 with FMA")
	}
}

// withReleased returns a workspace with a copy of one of the release's folders, as "old".
func withReleased(t *testing.T, name string) *workspace {
	t.Helper()
	w := newWorkspace(t)
	testkit.NoError(t, os.CopyFS(w.path("old"), os.DirFS(filepath.Join(release1, "folders", name))))
	return w
}

func TestReleasedFoldersOpen(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	testkit.NoError(t, os.CopyFS(w.path("runs"), os.DirFS(filepath.Join(release1, "folders"))))
	page := w.start("view").dashboard()
	for dir, want := range map[string]struct{ state, figures []string }{
		"finished":                       {[]string{"completed after 200 rounds", "6 agents, 8 links", "9ca82a2b44c2"}, []string{">crash<", ">down<", ">flo<", "sorted-entries", "recovered-graph"}},
		"interrupted":                    {[]string{"interrupted after", "noise"}, []string{">noise<", "recovered-graph"}},
		"killed":                         {[]string{"psimesh resume"}, nil},
		"realtime":                       {[]string{"completed after 150 rounds", "missed"}, []string{"learning-curve", "recovered-graph"}},
		"realtime-interrupted":           {[]string{"interrupted after"}, []string{"learning-curve"}},
		"exec":                           {[]string{"exec by atc"}, []string{"learning-curve", "6 agents and 6 links"}},
		"comparison/2-lossy":             {[]string{"completed after 100 rounds"}, []string{">loss<"}},
		"comparison-interrupted/1-clean": {[]string{"interrupted after"}, []string{"learning-curve"}},
	} {
		for path, phrases := range map[string][]string{"/state": want.state, "/figures": want.figures} {
			status, answer := fetch(t, http.MethodGet, dashboardURL(t, page, path, "dir", dir), "")
			for _, phrase := range phrases {
				if status != http.StatusOK || !strings.Contains(answer, phrase) {
					t.Errorf("%s of %s lacks %q: %d %.300s", path, dir, phrase, status, answer)
				}
			}
		}
		w.start("logs", filepath.Join("runs", dir)).exits(0).says("hosting agents")
	}
	if status, answer := fetch(t, http.MethodGet, dashboardURL(t, page, "/files/comparison/report.html"), ""); !strings.Contains(answer, "lossy") {
		t.Errorf("the comparison's report: %d %.300s", status, answer)
	}
	w.start("status", "runs/finished").exits(0).says("completed after 200 rounds", "dB ┤")
}

func TestReleasedFoldersReplayToTheirDigests(t *testing.T) {
	t.Parallel()
	needReleasedCPU(t)
	for _, name := range []string{"finished", "interrupted", "realtime", "realtime-interrupted", "exec", "comparison"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if name == "exec" {
				testkit.Program(t, "python3")
			}
			p := withReleased(t, name).start("replay", "old", "--json", "--allow-exec").exits(0)
			if !strings.Contains(p.stdout.String(), `"matches": true`) {
				t.Errorf("no digest was compared:\n%s", &p.stdout)
			}
		})
	}
}

func TestReleasedFoldersResumeToTheReleasedResults(t *testing.T) {
	t.Parallel()
	needReleasedCPU(t)
	for name, want := range map[string]struct{ digest, taps string }{
		"interrupted": {"80fac531305fa2b297155f369774f9d01685b24769026776ffda100618b30f90", "746890f635339decfe8906be8cb0fb367e92911e141b9bb1b3363274ebb4a1de"},
		"killed":      {"0d09c4fe7c7397dffa2a65bfbdd31e956dde949c38ca9de6d33a373af3e2fad1", "0984924748c4e0f360f27ba0d771ccb34cf46591b3d61caf95cefd6ea70dc51f"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := withReleased(t, name)
			w.removePace("old")
			if got := w.start("resume", "old", "--json").exits(0).summary().Digest; got != want.digest {
				t.Errorf("the digest is %s, and the release's %s", got, want.digest)
			}
			if got := fmt.Sprintf("%x", sha256.Sum256([]byte(w.read("old", "taps.csv")))); got != want.taps {
				t.Error("taps.csv is not the release's")
			}
			w.start("replay", "old").exits(0)
		})
	}
	t.Run("comparison", func(t *testing.T) {
		t.Parallel()
		w := withReleased(t, "comparison-interrupted")
		for _, r := range w.start("resume", "old", "--json").exits(0).compared().Runs {
			want, err := result.ReadSummary(filepath.Join(release1, "folders", "comparison", r.Folder))
			testkit.NoError(t, err)
			if r.Summary.Digest != want.Digest {
				t.Errorf("%s has the digest %s, and the release's %s", r.Folder, r.Summary.Digest, want.Digest)
			}
		}
	})
	// What comes after the journal depends on the clock, but what is in it must stay.
	t.Run("realtime", func(t *testing.T) {
		t.Parallel()
		w := withReleased(t, "realtime-interrupted")
		before := w.table("old", "curves.csv")
		if s := w.start("resume", "old", "--json").exits(0).summary(); s.Rounds != 150 {
			t.Errorf("it ended at round %d", s.Rounds)
		}
		for i, point := range w.table("old", "curves.csv")[:len(before)] {
			if point["msd"] != before[i]["msd"] {
				t.Fatalf("round %s had the error %s, and now has %s", point["round"], before[i]["msd"], point["msd"])
			}
		}
		w.start("replay", "old").exits(0)
	})
	t.Run("ended", func(t *testing.T) {
		t.Parallel()
		for _, name := range []string{"finished", "realtime", "exec", "comparison"} {
			withReleased(t, name).start("resume", "old").exits(0).says("nothing to resume")
		}
	})
}

func TestAReplayThatAFixHasChangedNamesTheFix(t *testing.T) {
	needReleasedCPU(t)
	t.Parallel()
	withReleased(t, "trimmed").start("replay", "old").exits(1).says("differs, because", "a robust rule always removes something")
	withReleased(t, "misread").start("replay", "old").exits(2).says("the first release misread a file", "files are read as they were meant")
	// Fixes bear on runs like these, and have left the two as they were.
	for _, name := range []string{"repaired", "tracking"} {
		withReleased(t, name).start("replay", "old").exits(0)
	}
}

func TestEditsToAReleasedFolderAreRefusedByName(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ command, folder, file, phrase, with, want string }{
		{"resume", "interrupted", "scenario.yaml", "step_size: 0.05", "step_size: 0.5", "strategy.step_size was 0.05, and is 0.5"},
		{"resume", "killed", "scenario.yaml", "seed: 1", "seed: 2", "seed was 1, and is 2"},
		{"resume", "killed", "scenario.yaml", "probability: 0.2", "probability: 0.3", "faults.0.probability was 0.2"},
		{"resume", "killed", "scenario.yaml", "to_round: 250", "to_round: 260", "faults.1 lasts longer"},
		{"resume", "killed", "scenario.yaml", "from_round: 10\n", "from_round: 11\n", "observer.from_round was 10"},
		{"resume", "realtime-interrupted", "scenario.yaml", "rule: metropolis\n  rho: 1", "rule: laplacian\n  lambda: 0.5", "the weights of agent"},
		{"replay", "finished", "inputs/net.edges", "bob ed", "bob flo", "net.edges was edited"},
		{"replay", "comparison/1-clean", "inputs/table.csv", "0.", "1.", "table.csv was edited"},
		{"replay", "exec", "inputs/least_squares.py", "import", "import  ", "least_squares.py was edited"},
	} {
		if c.folder == "exec" {
			testkit.Program(t, "python3")
		}
		w := withReleased(t, c.folder)
		w.edit(filepath.Join("old", c.file), c.phrase, c.with)
		w.start(c.command, "old", "--allow-exec").exits(2).says(c.want)
	}
}

func TestReleasedExamplesKeepTheirDigests(t *testing.T) {
	t.Parallel()
	needReleasedCPU(t)
	var pins []struct {
		Example    string
		Set, Sweep []string
		Digests    map[string]string // by run folder
	}
	data, err := os.ReadFile(filepath.Join(release1, "digests.json"))
	testkit.NoError(t, err)
	testkit.NoError(t, json.Unmarshal(data, &pins))
	for _, pin := range pins {
		t.Run(pin.Example, func(t *testing.T) {
			t.Parallel()
			s, err := psimesh.Load(filepath.Join(release1, "examples", pin.Example+".yaml"))
			testkit.NoError(t, err)
			for _, sweep := range pin.Sweep {
				key, values, _ := strings.Cut(sweep, "=")
				pin.Set = append(pin.Set, fmt.Sprintf("sweep={%s: [%s]}", key, values))
			}
			s, err = s.With(pin.Set...)
			testkit.NoError(t, err)
			// The library draws no figures, which would take most of the time.
			c, err := psimesh.Compare(t.Context(), s, psimesh.Options{Transport: "memory"})
			testkit.NoError(t, err)
			got := map[string]string{"": c.Runs[0].Summary.Digest}
			for _, r := range c.Runs {
				got[r.Folder] = r.Summary.Digest
			}
			for folder, want := range pin.Digests {
				name := filepath.Join(pin.Example, folder)
				if changed, ok := changedByFixes[name]; ok {
					want = changed
				}
				if got[folder] != want {
					t.Errorf("%q: %q, want %s", name, got[folder], want)
				}
			}
		})
	}
}

func TestReleasedGoProgramsStillBuildAndRun(t *testing.T) {
	if testing.Short() {
		t.Skip("it links two programs")
	}
	t.Parallel()
	release, err := filepath.Abs(release1)
	testkit.NoError(t, err)
	w := newWorkspace(t)
	w.tool("go", "-C", filepath.Join(release, "programs"), "test", "-vet=off", ".")
	extension := filepath.Join(release, "examples", "extension")
	w.tool("go", "-C", extension, "build", "-o", w.path("mine"), ".")
	s := w.startProgram(w.path("mine"), "run", filepath.Join(extension, "scenario.yaml"), "--json", inMemory).exits(0).summary()
	needReleasedCPU(t)
	if want := "a2151d88bb2cd4770d1d551604645403f5bc36d9a1c805e63abe95e99c1bd421"; s.Digest != want {
		t.Errorf("the digest is %s, and the release's %s", s.Digest, want)
	}
}

// A page whose blocks all stand in today's manual, in order, is run from there.
func TestCommandsInTheReleasedDocsStillWork(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("the pages' runs take some seconds")
	}
	pages, err := filepath.Glob(filepath.Join(release1, "docs", "*.md"))
	testkit.NoError(t, err)
	for _, path := range pages {
		name := filepath.Base(path)
		released, err := os.ReadFile(path)
		testkit.NoError(t, err)
		blocks := markedBlock.FindAllStringSubmatch(string(released), -1)
		current := filepath.Join("..", "docs", name)
		if name == "README.md" {
			current = filepath.Join("..", name)
		}
		if holdsBlocks(current, blocks) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			followPage(t, filepath.Join(release1, "examples"), blocks)
		})
	}
}

func holdsBlocks(page string, blocks [][]string) bool {
	data, _ := os.ReadFile(page) // a page that has gone holds none
	rest := string(data)
	for _, block := range blocks {
		var found bool
		if _, rest, found = strings.Cut(rest, block[0]); !found {
			return false
		}
	}
	return true
}

func TestAFolderRecordsItsReleaseAndArchitecture(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	s := w.run("out", smallRun, inMemory)
	if s.Format != 2 || s.Release == "" || s.Architecture != w.tool("go", "env", "GOARCH") {
		t.Errorf("format %d, release %q, architecture %q", s.Format, s.Release, s.Architecture)
	}
	if record := w.read("out", "plan", "record.json"); !strings.Contains(record, s.Release) || !strings.Contains(record, s.Architecture) {
		t.Errorf("a run that is killed would leave only %s", record)
	}
}
