package e2e

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/testkit"
)

// referenceGraph returns the path of one of the graphs whose best weights are known.
func referenceGraph(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs("../coordinator/weights/testdata/" + name + ".edges")
	testkit.NoError(t, err)
	return path
}

// withReferenceGraph returns a workspace with a copy of one, as g.edges.
func withReferenceGraph(t *testing.T, name string) *workspace {
	t.Helper()
	text, err := os.ReadFile(referenceGraph(t, name))
	testkit.NoError(t, err)
	w := newWorkspace(t)
	w.write("g.edges", string(text))
	return w
}

type designedWeights struct {
	Agents, Links, Rank int
	Feasible, Blocks    bool
	Contraction, Gap    float64
	AddedLinks          [][2]string `json:"added_links"`
	Shortfall           struct {
		LargestRank int `json:"largest_rank"`
	}
}

func (w *workspace) designWeights(code int, args ...string) (d designedWeights) {
	w.t.Helper()
	p := w.start(append([]string{"weights", "--json"}, args...)...).exits(code)
	testkit.NoError(w.t, json.Unmarshal([]byte(p.stdout.String()), &d))
	return d
}

func TestDesignedWeightsRunAsTheRuleOptimalDoes(t *testing.T) {
	t.Parallel()
	w := withReferenceGraph(t, "geo50")
	d := w.designWeights(0, "g.edges", "--rank", "3", "--out", "A.mtx")
	if !d.Feasible || d.Agents != 50 || d.Links != 402 || math.Abs(d.Contraction-0.976793) > 2e-6 {
		t.Errorf("got %+v", d)
	}
	const scenario = "{rounds: 50, graph: {file: g.edges}, subspace: {kind: laplacian, rank: 3}, weights: %s}"
	fromFile, fromRule := w.run("file", fmt.Sprintf(scenario, "{file: A.mtx}")), w.run("rule", fmt.Sprintf(scenario, "{rule: optimal}"))
	if fromFile.Digest != fromRule.Digest || *fromFile.Contraction != d.Contraction {
		t.Errorf("the file gave %+v, and the rule %+v", fromFile, fromRule)
	}
}

func TestInfeasibleWeightsExitWithTheCause(t *testing.T) {
	t.Parallel()
	w := withReferenceGraph(t, "geo50-sparse")
	cause := []string{`"1" has 4, "14" has 4`, "The largest rank that works is 2", "--add-links"}
	w.start("weights", "g.edges", "--rank", "4", "--out", "A.mtx").exits(2).says(cause...)
	w.startRun("run", "{graph: {file: g.edges}, subspace: {kind: laplacian, rank: 4}}").exits(2).says(cause...)
	if d := w.designWeights(2, "g.edges", "--rank", "4"); d.Feasible || d.Shortfall.LargestRank != 2 {
		t.Errorf("got %+v", d)
	}
	if _, err := os.Stat(w.path("A.mtx")); err == nil {
		t.Error("weights were written")
	}
}

func TestAddedLinksMakeARunPossible(t *testing.T) {
	t.Parallel()
	w := withReferenceGraph(t, "geo50-sparse")
	// Names that are not numbers take their order from the file, which the new graph must keep.
	w.write("g.edges", strings.NewReplacer("1", "x", "7", "y").Replace(w.read("g.edges")))
	d := w.designWeights(0, "g.edges", "--rank", "3", "--add-links", "--out", "A.mtx", "--out-graph", "more.csv", "--out-subspace", "U.mtx")
	if len(d.AddedLinks) == 0 || len(d.AddedLinks) > 4 || d.Links != 251+len(d.AddedLinks) || d.Gap < 0.0015 {
		t.Fatalf("got %+v", d)
	}
	for out, subspace := range map[string]string{"rank": "{kind: laplacian, rank: 3}", "file": "{file: U.mtx}"} {
		s := w.run(out, "{rounds: 20, graph: {file: more.csv}, weights: {file: A.mtx}, subspace: "+subspace+"}")
		if s.Links != d.Links || math.Abs(*s.Contraction-d.Contraction) > 1e-12 {
			t.Errorf("the run has %d links and a contraction of %v, want %+v", s.Links, *s.Contraction, d)
		}
	}
}

func TestWeightsForAgentsOfDifferentSizes(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("g.edges", "0 1\n1 2\n")
	w.write("U.csv", "1,0\n1,0\n0,1\n1,0\n0,1\n")
	w.start("weights", "g.edges", "--subspace", "U.csv").exits(2).says("--dims")
	if d := w.designWeights(0, "g.edges", "--subspace", "U.csv", "--dims", "1,2,2", "--out", "A.mtx"); !d.Blocks || math.Abs(d.Contraction-0.5) > 1e-4 {
		t.Errorf("got %+v, want the 1/2 of a path of three", d)
	}
	s := w.run("run", "{trials: 100, graph: {file: g.edges}, task: {dim: [1, 2, 2]}, subspace: {file: U.csv}, weights: {file: A.mtx}, strategy: {step_size: 0.05}}")
	if s.Theory.Method != "exact" || math.Abs(*s.MSD-*s.Theory.MSD) > 0.3 {
		t.Errorf("measured %.2f dB, against %+v", *s.MSD, s.Theory)
	}
}

func TestWeightsReplacesOnlyItsOwnFiles(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("g.edges", "0 1\n1 2\n")
	w.write("mine.mtx", "precious")
	for range 2 {
		w.start("weights", "g.edges", "--out", "A.mtx").exits(0).says("contraction", "0.5000")
	}
	w.start("weights", "g.edges", "--out", "mine.mtx").exits(2).says("did not write it")
	w.start("weights", "g.edges", "--out-graph", "./g.edges").exits(2).says("named twice")
	w.start("weights", "g.edges", "--out", "nowhere/A.mtx").exits(2).says("cannot write")
	w.start("weights", w.write("apart.edges", "0 1\n2 3\n")).exits(2).says("use --largest-component")
	if w.read("mine.mtx") != "precious" {
		t.Error("the file was replaced")
	}
}

// The errors of the two smallest steps take 10⁴ and 10⁵ rounds to renew themselves,
// so their runs are long. PSIMESH_SLOW=1 includes them.
func TestMeasuredErrorMatchesExactTheoryAtTheStepSizesOfTableI(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("slow")
	}
	w := withReferenceGraph(t, "geo50")
	var above float64 // the measured error of the row before
	for _, row := range []struct {
		step           float64
		rounds, trials int
	}{{1e-2, 2000, 64}, {1e-3, 6000, 128}, {1e-4, 40_000, 128}, {1e-5, 300_000, 128}} {
		t.Run(fmt.Sprint(row.step), func(t *testing.T) {
			if row.step < 1e-3 {
				testkit.Slow(t)
			}
			w.t = t
			s := w.run(fmt.Sprint("step", row.step), fmt.Sprintf(`{rounds: %d, trials: %d, graph: {file: g.edges}, task: {target: {kind: smooth}},
  subspace: {kind: laplacian, rank: 3}, weights: optimal, strategy: {step_size: %f, start: optimum}}`, row.rounds, row.trials, row.step), inMemory)
			t.Logf("measured %.2f dB, exact %.2f dB", *s.MSD, *s.Theory.MSD)
			if s.Theory.Method != "exact" || math.Abs(*s.MSD-*s.Theory.MSD) > 0.3 || s.Rounds*4/5 < s.Theory.SettleRounds {
				t.Errorf("measured %.2f dB, against %.2f dB from %+v", *s.MSD, *s.Theory.MSD, s.Theory)
			}
			if fall := above - *s.MSD; row.step < 1e-3 && above != 0 && math.Abs(fall-10) > 1.2 {
				t.Errorf("the error fell by %.2f dB over a decade", fall)
			}
			above = *s.MSD
		})
	}
}

// Rank 2 cuts a ring's pair of equal eigenvalues, which only the search for them would show.
func TestAGraphTooLargeToDesignForIsRefusedBeforeItsEigenvectorsAreSought(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	const agents, refusal = 2001, "2001 rows are past the limit"
	w.startRun("out", fmt.Sprintf("{graph: {kind: ring, agents: %d}, subspace: {kind: laplacian, rank: 2}, weights: optimal}", agents)).exits(2).says(refusal)
	var ring strings.Builder
	for k := range agents {
		fmt.Fprintln(&ring, k, (k+1)%agents)
	}
	w.start("weights", w.write("ring.edges", ring.String()), "--rank=2").exits(2).says(refusal)
}

func TestLeastErrorHalvesTheErrorOfTheFastestWeights(t *testing.T) {
	t.Parallel()
	w := withReferenceGraph(t, "geo50")
	w.start("weights", "g.edges", "--rank", "3", "--rule", "least-error", "--out", "A.mtx").exits(0).says("noise gain   78.7")
	const scenario = "{trials: 40, graph: {file: g.edges}, task: {target: smooth}, subspace: {kind: laplacian, rank: 3}, weights: %s}"
	run := func(out, weights string) *result.Summary {
		return w.run(out, fmt.Sprintf(scenario, weights), inMemory)
	}
	fastest, byDefault, fromFile := run("fastest", "optimal"), run("default", ""), run("file", "{file: A.mtx}")
	measured, predicted := *fastest.MSD-*byDefault.MSD, *fastest.Theory.MSD-*byDefault.Theory.MSD
	t.Logf("the gain is %.2f dB, and %.2f dB by theory", measured, predicted)
	if measured < 2.5 || predicted < 2.5 || fromFile.Digest != byDefault.Digest {
		t.Errorf("the gain is %.2f dB, and %.2f dB by theory; the digests are %s and %s", measured, predicted, fromFile.Digest, byDefault.Digest)
	}
}

func TestEntriesThatAreAnAgentsOwnNeedNoBasis(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	// In full, the basis would have 10,000 rows and 9,602 columns.
	w.run("large", "{rounds: 5, graph: {kind: ring, agents: 200}, task: {dim: 50}, subspace: {kind: overlapping, shared: [{entries: [0, 1]}]}}", inMemory)

	// Without noise, the survivors reach their target unless a repair disturbs an entry.
	s := w.run("faults", `{rounds: 3000, graph: {kind: ring, agents: 24, reach: 4}, subspace: {kind: overlapping, shared: [{entries: [0]}]},
  task: {dim: 24, noise_variance: 0}, strategy: {step_size: 0.02},
  faults: [{kind: crash, count: 1}, {kind: churn, probability: 0.02, to_round: 30}]}`, inMemory)
	if !(*s.MSD < -150) {
		t.Errorf("the error is %.0f dB", *s.MSD)
	}
}
