package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/internal/testkit"
)

// Each folder of testdata/files holds a file as some tool or person saved it.
func TestFilesAsPeopleBringThem(t *testing.T) {
	t.Parallel()
	const check = "check s.yaml"
	for _, c := range []struct {
		folder, command string
		exit            int
		says            []string
	}{
		{"newest-first", "infer rates.csv", 0, []string{"short → long: 0.78", "read from the end"}},
		{"zero-flag", "infer genes.csv --truth gold.tsv", 0, []string{"2 links, 0 false, 0 missed", "left out 10 links"}},
		{"sentinel", "infer air.csv", 0, []string{"-999, in 24 cells", "taken for a missing value"}},
		{"sentinel", "infer air.csv --missing -999", 0, []string{"24 cells are missing"}},
		{"sentinel", "infer air.csv --missing none", 0, []string{"was kept", "wind"}},
		{"number-dates", "infer m.csv", 0, []string{"bonds → gold: 0.4", "  conclusive"}},
		{"split-time", "infer economy.csv", 0, []string{"output → jobs: 0.9"}},
		{"split-time", "infer economy.csv --time none", 0, []string{"output → jobs: 0.9"}},
		{"series-named-date", "infer searches.csv", 0, []string{"fig → plum", "of 3 taps"}},
		{"long-format", "infer log.csv", 0, []string{"hall → attic", "of 3 taps"}},
		{"long-format", "infer log.csv --series sensor", 0, []string{"hall → attic"}},
		{"transposed", "infer epochs.npy", 2, []string{"axes look swapped", "--transpose"}},
		{"transposed", "infer epochs.npy --transpose", 0, []string{"0 → 1"}},
		{"npy-graph", "infer data.npy --truth graph.npy", 0, []string{"1 link, 0 false, 0 missed"}},
		{"two-headers", "infer prices.csv", 0, []string{"AAA → BBB", "of 3 taps"}},
		{"test-labels", check, 2, []string{`classes that the training rows lack: "high.", "low."`}},
		{"categories", "run s.yaml --page off --transport memory", 0, []string{"training accuracy 1"}},
		{"quoted-labels", check, 0, []string{`the class "'1'" counts as +1`}},
		{"spaced-names", check, 0, []string{"12 agents, 17 links"}},
		{"middle-column", check, 0, []string{"6 agents, 6 links"}},
		{"hash-rows", check, 0, []string{`left out 2 comments, the first on line 2: "#red,blue"`}},
		{"hash-rows", check + " --set graph.layout.no_comments=true", 0, []string{"4 agents, 6 links"}},
		{"compressed", check, 0, []string{"6 agents, 6 links"}},
		{"edge-header", check, 0, []string{"7 agents, 7 links"}},
		{"graph-format", check, 0, []string{"6 agents, 6 links"}},
		{"place-names", check, 0, []string{"6 agents", `"x_location", "y_location"`}},
		{"place-names", check + " --set graph.columns=[x_location,y_location]", 0, []string{"6 agents"}},
		{"matlab", check, 2, []string{"MATLAB", "writematrix"}},
	} {
		t.Run(c.folder, func(t *testing.T) {
			p := caseWorkspace(t, c.folder).start(strings.Fields(c.command)...).exits(c.exit).says(c.says...)
			if kept := strings.HasSuffix(c.command, "--missing none"); c.folder == "sentinel" && strings.Contains(p.stdout.String(), " – ") != kept {
				t.Errorf("the series are independent but for the code, and it says:\n%s", p.stdout.String())
			}
		})
	}
}

func TestColumnsOfTimeLeaveTheLinksAsTheyAreWithoutThem(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		folder, file string
		columns      int
	}{{"number-dates", "m.csv", 1}, {"split-time", "economy.csv", 2}} {
		w := caseWorkspace(t, c.folder)
		var bare strings.Builder
		for line := range strings.Lines(w.read(c.file)) {
			bare.WriteString(strings.SplitN(line, ",", c.columns+1)[c.columns])
		}
		w.start("infer", c.file, "--out", "timed").exits(0)
		w.start("infer", w.write("bare.csv", bare.String()), "--out", "bare").exits(0)
		if got, want := w.read("timed", "links.csv"), w.read("bare", "links.csv"); got != want {
			t.Errorf("%s gives\n%s\nand without its time\n%s", c.file, got, want)
		}
	}
}

func caseWorkspace(t *testing.T, folder string) *workspace {
	w := newWorkspace(t)
	testkit.NoError(t, os.CopyFS(w.dir, os.DirFS(filepath.Join("testdata", "files", folder))))
	return w
}

func TestAWorkbookIsADataSet(t *testing.T) {
	t.Parallel()
	w := caseWorkspace(t, "workbook")
	w.run("out", w.read("s.yaml"), inMemory, "--set", "rounds=5")
	rows := 0.0
	for _, agent := range w.table("out", "plan", "agents.csv") {
		rows += agent.number("rows")
	}
	if header, _, _ := strings.Cut(w.read("out", "estimates.csv"), "\n"); rows != 30 || strings.Count(header, ",w") != 3 {
		t.Errorf("%v rows, and the estimates %s", rows, header)
	}
}
