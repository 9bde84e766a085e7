package e2e

import (
	"image/png"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/internal/testkit"
)

const tuned = eightOnARing + `cases:
  atc:
  "[50% & μ_1]": {strategy: cta}
sweep: {strategy.step_size: [0.001, 0.02, 0.1, 0.2, 5]}
best: strategy.step_size
`

func TestBestKeepsEachCasesBestValue(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	p := w.start("run", w.write("s.yaml", tuned), "--out", "out", inMemory).exits(0)
	rows := w.table("out", "comparison.csv")
	for i, r := range rows {
		best := rows[i/5*5+1]
		if (r["best"] == "true") != (i%5 == 1) || r.number("msd_db") < best.number("msd_db") {
			t.Errorf("row %d is %v", i, r)
		}
	}
	if table := p.stdout.String(); rows[4]["status"] != "diverged" || strings.Contains(table, "diverged") || strings.Contains(table, "end of the sweep") {
		t.Errorf("the step 5 is %s, and the table is\n%s", rows[4]["status"], table)
	}
	if plot := w.read("out", "plots", "learning-curve.svg"); strings.Count(plot, "step size") != 2 || !strings.Contains(plot, "atc, step size 0.02") {
		t.Error("the curves are not those of the best values")
	}
	lines := strings.Split(w.read("out", "comparison.tex"), "\n")
	if want := `{[}50\% \& $\mu$\_1] & 0.02 & $-`; !strings.HasPrefix(lines[2], `case & step size & \shortstack{MSD from the\\optimum (dB)}`) || !strings.HasPrefix(lines[5], want) {
		t.Errorf("the LaTeX table is %q", lines)
	}

	w.start("run", "s.yaml", "--case", "atc", "--sweep", "strategy.step_size=0.1,0.2", inMemory).exits(0).says("2 runs", `end of the sweep for "atc, step_size=0.1"`)
	w.start("run", "s.yaml", "--case", "atc", "--sweep", "strategy.step_size=5,6", inMemory).exits(3)
	w.start("check", "s.yaml", "--set", "strategy.step_size=0.1").exits(0)
	w.start("check", "s.yaml", "--set", "sweep=").exits(0)
	w.start("check", "s.yaml", "--set", "best=strategy.stepsise").exits(2).says(`did you mean "strategy.step_size"`)
	w.start("check", "s.yaml", "--case", "act").exits(2).says(`unknown case "act"`)
}

func TestAFinishedComparisonTakesMoreRuns(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("net.edges", "a b\nb c\nc a\nc d\n")
	const two = "rounds: 100\ngraph: {file: net.edges}\nrepeats: 5\ncases:\n  atc:\n  cta: {strategy: cta}\n"
	const three = two + "  dgd: {strategy: dgd}\n"
	before := w.startRun("out", two, inMemory).exits(0).compared()
	log := w.read("out", before.Runs[0].Folder, "logs.jsonl")
	w.startRun("out", three, "--case", "dgd", inMemory).exits(0)
	got := w.startRun("out", three, "--repeats", "6", "--figure", "msd_target_db", inMemory).exits(0).compared()
	want := w.startRun("whole", three, "--repeats", "6", inMemory).exits(0).compared()
	if len(got.Runs) != 18 || w.read("out", before.Runs[0].Folder, "logs.jsonl") != log {
		t.Fatalf("there are %d runs, or the first was run again", len(got.Runs))
	}
	for i, r := range got.Runs {
		if r.Case != want.Runs[i].Case || r.Summary.Digest != want.Runs[i].Summary.Digest {
			t.Errorf("run %d is %+v, and in one go it is %+v", i, r, want.Runs[i])
		}
	}
	if _, err := os.Stat(w.path("out", "plots", "sweep-msd_db.png")); err == nil || !strings.Contains(w.read("out", "plots", "learning-curve.svg"), "dgd") {
		t.Error("a plot is out of date")
	}
	w.start("replay", "out", inMemory).exits(0)

	stored := w.read("out", "comparison.json")
	w.startRun("out", three, "--set", "rounds=101").exits(2).says(`"atc, seed=1"`, `"rounds: 100" where this scenario has "rounds: 101"`)
	w.startRun("out", three, "--sweep", "trials=1,2").exits(2).says("sweep the same keys")
	w.write("net.edges", "a b\nb c\nc a\nb d\n")
	w.startRun("out", three).exits(2).says("another input file")
	if w.read("out", "comparison.json") != stored {
		t.Error("a refusal changed the comparison")
	}
}

func TestPlotsTakeTheirSizeLimitsAndLabels(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.startRun("out", tuned+"plot: {width: 3.5, height: 2.5, rounds: {label: iteration}, error: {min: -70, max: -10}, swept: {label: μ}}", inMemory).exits(0)
	size, err := png.DecodeConfig(strings.NewReader(w.read("out", "plots", "learning-curve.png")))
	testkit.NoError(t, err)
	if size.Width != 504 || size.Height != 360 {
		t.Errorf("3.5 by 2.5 inches have %d by %d pixels", size.Width, size.Height)
	}
	plot := w.read("out", "plots", "learning-curve.svg")
	for _, part := range []string{">iteration<", ">−70<", "stroke-dasharray:6,2"} {
		if !strings.Contains(plot, part) {
			t.Errorf("the plot lacks %s", part)
		}
	}
	if !strings.Contains(w.read("out", "plots", "sweep-msd_db.svg"), ">μ<") {
		t.Error("the sweep's axis lacks its label")
	}
	w.start("check", "out.yaml", "--set", "plot.error.min=0").exits(2).says("plot.error.max", "above min")
}

func TestAComparisonInSimulatedTimeIsDrawnAgainstSeconds(t *testing.T) {
	t.Parallel()
	const scenario = `
rounds: 100
clock: simulated
graph: {kind: ring, agents: 6}
network: {latency: 10ms}
cases: {near: {}, far: {network: {latency: 400ms}}}
`
	w := newWorkspace(t)
	drawn := func(parts ...string) []string {
		return svgTexts(t, w.read(append(parts, "plots", "learning-curve.svg")...))
	}
	w.startRun("out", scenario).exits(0)
	for _, texts := range [][]string{drawn("out"), drawn("out", "2-far")} {
		if !slices.Contains(texts, "simulated time (s)") || !slices.Contains(texts, "40") || slices.Contains(texts, "100") {
			t.Errorf("100 rounds of 400 ms are drawn with %q", texts)
		}
	}
	w.startRun("out", scenario+"plot: {x: rounds}").exits(0)
	if texts := drawn("out"); !slices.Contains(texts, "round") || !slices.Contains(texts, "100") {
		t.Errorf("rounds are drawn with %q", texts)
	}
	w.startRun("untimed", "{graph: {kind: ring, agents: 6}, repeats: 2, plot: {x: seconds}}").exits(2).says("plot.x", "clock: simulated")
}

func TestALargeSweepDrawsEachCasesBest(t *testing.T) {
	t.Parallel()
	const scenario = tenOnARing + `rounds: 300
trials: 8
cases: {atc: , cta: {strategy: cta}, dgd: {strategy: dgd}, alone: {weights: identity}}
sweep: {strategy.step_size: [0.001, 0.003, 0.01, 0.03, 0.1]}
`
	w := newWorkspace(t)
	c := w.startRun("out", scenario, inMemory).exits(0).compared()
	plot := w.read("out", "plots", "learning-curve.svg")
	for i := 0; i < len(c.Runs); i += 5 {
		best := c.Runs[i]
		for _, r := range c.Runs[i : i+5] {
			if *r.Summary.MSD < *best.Summary.MSD {
				best = r
			}
		}
		if label := best.Case + ", step size " + best.Values[0]; !strings.Contains(plot, label) || !strings.Contains(plot, "each at its best step size") {
			t.Errorf("the plot lacks %q, or does not say what it leaves out", label)
		}
	}
}
