package e2e

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/internal/testkit"
)

func moleneScenario(t *testing.T, table string) string {
	return fmt.Sprintf(`
trials: 10
graph: {kind: coordinates, file: %q, neighbours: 6}
task: {kind: series, data: {file: %q}, noise_variance: 9}
`, testkit.Shared(t, "data/series/molene_stations.csv"), testkit.Shared(t, "data/series/"+table))
}

// trackingError is the root mean square error of a run, in kelvin, without its first two days.
func trackingError(w *workspace, out string) float64 {
	const startUpHours = 48
	hours, sum := w.table(out, "curves.csv")[startUpHours:], 0.0
	for _, hour := range hours {
		sum += hour.number("msd_target")
	}
	return math.Sqrt(sum / float64(len(hours)))
}

// The expected errors come from a NumPy simulation of the same network.
func TestMoleneTemperaturesAreTrackedBetterTogether(t *testing.T) {
	t.Parallel()
	w, scenario := newWorkspace(t), moleneScenario(t, "molene_complete.csv")
	for i, c := range []struct {
		keys   string
		kelvin float64
	}{
		{"weights: {rule: identity}", 1.55},
		{"weights: {rule: metropolis}", 1.24},
		{"subspace: {kind: laplacian, rank: 3}", 1.45},
	} {
		best := math.Inf(1)
		for _, step := range []float64{0.2, 0.3, 0.45, 0.6, 0.8} {
			out := fmt.Sprintf("case%d-%v", i, step)
			s := w.run(out, scenario+c.keys, "--set", fmt.Sprint("strategy.step_size=", step))
			if s.Agents != 32 || s.Rounds != 744 {
				t.Fatalf("%d agents ran for %d rounds", s.Agents, s.Rounds)
			}
			best = min(best, trackingError(w, out))
		}
		if t.Logf("%s: %.3f K", c.keys, best); !(math.Abs(best-c.kelvin) <= 0.1) {
			t.Errorf("want %.2f K", c.kelvin)
		}
	}
}

func TestMoleneWithGapsRunsAndNamesWhatItLeavesOut(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	run := w.startRun("gaps", moleneScenario(t, "molene_gaps.csv")+"strategy: {step_size: 0.6}").exits(0)
	run.says("no coordinates for 8 agents", "29151004", "29214001", "29293001", "44168001", "56081003")
	gaps := 0.0
	for _, agent := range w.table("gaps", "plan", "agents.csv") {
		gaps += agent.number("gaps")
	}
	// A gap that was read as 0 K would cost tens of kelvin.
	kelvin := trackingError(w, "gaps")
	if t.Logf("%v gaps, %.3f K", gaps, kelvin); run.summary().Agents != 43 || gaps == 0 || !(kelvin < 1.5) {
		t.Errorf("%d agents", run.summary().Agents)
	}
}

func TestFilesFromAGermanSpreadsheetGiveTheSameDigest(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	files := map[string]string{
		"links.csv":   "from,to\nKöln,Bonn\nBonn,=Mainz\n",
		"rows.csv":    "town,a,b,y\nKöln,1.5,2,3\nBonn,0.25,-1,1\n=Mainz,2,1,0.5\nKöln,1,0,2\n",
		"weights.csv": "0.75,0.25,0\n0.25,0.5,0.25\n0,0.25,0.75\n",
	}
	const scenario = `
rounds: 50
graph: {file: links.csv}
task: {kind: least-squares, data: {file: rows.csv, agent_column: town}}
weights: {file: weights.csv}
`
	for name, text := range files {
		w.write(name, text)
	}
	clean := w.run("clean", scenario)
	for name, text := range files {
		w.write(name, "\ufeffsep=;\r\n"+strings.NewReplacer(",", ";", ".", ",", "\n", "\r\n").Replace(text)+";;\r\n")
	}
	if saved := w.run("saved", scenario); saved.Digest != clean.Digest {
		t.Errorf("the digest is %s, not %s", saved.Digest, clean.Digest)
	}
	if name := w.table("saved", "estimates.csv")[2]["agent"]; name != "'=Mainz" {
		t.Errorf("the last agent is written as %q", name)
	}
}

func TestBadFilesAreRefusedWithTheirPlace(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("apart.txt", "a b\nc d\nd e\n")
	w.write("rows.csv", "x,y\n1,2\n\x1b[2J,4\n5,6\n")
	for scenario, phrases := range map[string][]string{
		"graph: {file: apart.txt}":                {"2 components", `"a", "b"`, "largest_component: true"},
		"graph: {kind: complete, agents: 100000}": {"the limit is 20000000"},
		"graph: {kind: path, agents: 2}\ntask: {kind: least-squares, data: {file: rows.csv}}": {`rows.csv, line 3, column 1 ("x"): "\x1b[2J" is not a number`},
	} {
		w.start("check", w.write("bad.yaml", scenario)).exits(2).says(phrases...)
	}
}
