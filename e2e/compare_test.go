package e2e

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/app"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/testkit"
)

func statusesOf(c *app.Comparison) string {
	var words []string
	for _, r := range c.Runs {
		words = append(words, r.Status)
	}
	return strings.Join(words, " ")
}

const eightOnARing = "rounds: 200\ntrials: 4\ngraph: {kind: ring, agents: 8}\nstrategy: {step_size: 0.05}\n"

func TestEachRunOfAComparisonIsTheRunOnItsOwn(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	c := w.startRun("all", eightOnARing+"cases: {near: , far: {graph.reach: 2, trials: 9}}",
		"--sweep", "strategy.step_size=0.02,0.04", "--repeats", "2", "--seed", "5", "--set", "trials=3").exits(0).compared()
	alone := w.run("alone", eightOnARing, "--set", "graph.reach=2", "--set", "strategy.step_size=0.02", "--set", "trials=3", "--seed", "6")
	if len(c.Runs) != 8 || c.Runs[5].Summary.Digest != alone.Digest {
		t.Fatalf("%d runs; the sixth is %+v, and alone it is %+v", len(c.Runs), c.Runs[5].Summary, alone)
	}

	data := func(i int) string { return w.read("all", c.Runs[i].Folder, result.AgentsFile) }
	if data(0) != data(6) || data(0) == data(1) {
		t.Error("runs must share their data if and only if they share their seed")
	}
	rows, means := w.table("all", "comparison.csv"), w.table("all", "means.csv")
	if r := rows[5]; r["case"] != "far" || r["strategy.step_size"] != "0.02" || r["seed"] != "6" || r.number("msd_db") != *alone.MSD || r["digest"] != alone.Digest {
		t.Errorf("the sixth row is %v", r)
	}
	power := (math.Pow(10, rows[4].number("msd_db")/10) + math.Pow(10, rows[5].number("msd_db")/10)) / 2
	if got := means[2].number("msd_db"); len(means) != 4 || !(math.Abs(got-10*math.Log10(power)) < 1e-9) {
		t.Errorf("the mean of %v and %v is %v", rows[4]["msd_db"], rows[5]["msd_db"], got)
	}
	for plot, labels := range map[string][]string{"learning-curve": {"far, step size 0.04"}, "sweep-msd_db": {"near", "far", "step size", "MSD from the optimum (dB)"}} {
		for _, label := range labels {
			if !strings.Contains(w.read("all", "plots", plot+".svg"), label) {
				t.Errorf("%s does not show %s", plot, label)
			}
		}
	}
	w.start("replay", filepath.Join("all", c.Runs[5].Folder)).exits(0)
}

func TestAComparisonOutlivesDivergenceAndInfeasibleWeights(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	const scenario = eightOnARing + `cases:
  wild: {strategy.step_size: 3}
  sparse: {subspace: {kind: laplacian, rank: 5}}
  calm:`
	if got := statusesOf(w.startRun("a", scenario).exits(3).says(`in "wild"`, "diverged").compared()); got != "diverged infeasible completed" {
		t.Error(got)
	}
	w.start("replay", "a").exits(0).says("replay.matches")
	w.start("check", "a.yaml").exits(2).says("infeasible", "The largest rank that works", "theory.msd_db")
	expected := []string{"--set", "cases.wild.expect.status=diverged"}
	w.startRun("b", scenario, expected...).exits(2)
	w.startRun("c", scenario, append(expected, "--set", "cases.sparse=")...).exits(0)
	w.start("run", "a.yaml", "--set", "cases={x: , y: {expect.msd_db.max: -99}}").exits(1).says(`"y": expected msd_db ≤ -99`)
	w.startRun("d", scenario, "--set", "subspace={kind: laplacian, rank: 5}").exits(2).says("no run has feasible weights")
}

func TestNothingRunsUntilEveryCaseIsValid(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	for last, phrase := range map[string]string{
		"{trails: 2}":                   `out.yaml:7:10: unknown key "trails"`,
		"{observer: {agents: [1, 99]}}": `"99"`,
		"{rounds: forever}":             "must end",
		"\nfigure: msd":                 `unknown figure "msd"`,
	} {
		w.startRun("out", eightOnARing+"cases:\n  good:\n  bad:  "+last).exits(2).says(phrase)
		if _, err := os.Stat(w.path("out")); err == nil {
			t.Fatalf("%s left a folder", last)
		}
	}
}

func TestCaseNamesStayText(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	names := []string{"../../up", "=1+1", "a/b", "A B", "\x1b[31m<script>", "..", strings.Repeat("ψ", 300)}
	scenario := eightOnARing + "cases:\n"
	for _, name := range names {
		quoted, _ := json.Marshal(name)
		scenario += "  " + string(quoted) + ":\n"
	}
	p := w.start("run", w.write("s.yaml", scenario), "--out", "deep/out").exits(0)
	if strings.Contains(p.stdout.String()+p.stderr.String(), "\x1b") {
		t.Error("an escape reached the terminal")
	}
	if strings.Contains(w.read("deep", "out", "report.html"), "m<script>") {
		t.Error("a name became markup")
	}
	summaries, _ := filepath.Glob(w.path("deep", "out", "*", result.SummaryFile))
	if rows := w.table("deep", "out", "comparison.csv"); len(summaries) != len(names) || rows[0]["case"] != names[0] || rows[1]["case"] != "'=1+1" {
		t.Errorf("folders %q, rows %v", summaries, rows[:2])
	}
}

func TestAComparisonResumesWithoutItsSourceFiles(t *testing.T) {
	t.Parallel()
	for name, signal := range map[string]os.Signal{"interrupt": os.Interrupt, "kill": os.Kill} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorkspace(t)
			w.write("net.edges", "a b\nb c\nc a\nc d\n")
			// The second run cannot end by itself while the test lasts.
			const scenario = "rounds: 300\ngraph: {file: net.edges}\ncases: {first: , second: {pace: 20ms, rounds: 20000}, third: {trials: 2}}"
			want := w.startRun("whole", scenario, "--set", "pace=", inMemory).exits(0).compared()
			p := w.startRun("cut", scenario, "--checkpoint-every", "10ms")
			w.awaitCheckpoint("cut/2-second")
			w.start("resume", "cut").exits(2).says("still going")
			if p.signal(signal); p.wait() == 130 {
				if got := statusesOf(p.says("psimesh resume cut`").compared()); got != "completed interrupted waiting" {
					t.Error(got)
				}
			} else if signal == os.Interrupt {
				p.exits(130)
			}
			w.start("replay", "cut").exits(2).says("psimesh resume")

			testkit.NoError(t, os.Remove(w.path("net.edges")))
			testkit.NoError(t, os.Rename(w.path("cut"), w.path("moved")))
			w.write("moved/2-second/scenario.yaml", strings.Replace(w.read("moved/2-second/scenario.yaml"), "pace: \"20ms\"\n", "", 1))
			first := w.read("moved/1-first/summary.json")
			got := w.start("resume", "moved", "--json", inMemory).exits(0).compared()
			if !slices.EqualFunc(got.Runs, want.Runs, func(a, b app.ComparedRun) bool { return a.Summary.Digest == b.Summary.Digest }) {
				t.Error("the resumed comparison has other digests")
			}
			if w.read("moved/1-first/summary.json") != first {
				t.Error("a finished run was run again")
			}
		})
	}
}

func TestReplayOfAComparisonFindsTheRunThatDiffers(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	c := w.startRun("a", eightOnARing, "--sweep", "trials=1,2").exits(0).compared()
	w.start("replay", "a", "--out", "again").exits(0)
	if path := filepath.Join(c.Runs[1].Folder, result.EstimatesFile); w.read("again", path) != w.read("a", path) {
		t.Error("the replay kept other estimates")
	}
	summary := filepath.Join("a", c.Runs[1].Folder, result.SummaryFile)
	w.write(summary, strings.Replace(w.read(summary), c.Runs[1].Summary.Digest, c.Runs[0].Summary.Digest, 1))
	w.start("replay", "a").exits(1).says(`in "trials=2": the replay differs`)
}

func TestAnEmptiedCaseIsDropped(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("s.yaml", tenOnARing+"cases: {atc: {}, alone: {weights: identity}, step 0.1: {strategy.step_size: 0.1}}")
	if runs := w.start("check", "s.yaml", "--json", "--set", "cases.alone=", "--set", "cases.step 0.1=").exits(0).compared().Runs; len(runs) != 1 || runs[0].Case != "atc" {
		t.Errorf("the runs are %+v", runs)
	}
	w.start("check", "s.yaml", "--set", "cases.alome=").exits(2).says(`did you mean "alone"`)
}
