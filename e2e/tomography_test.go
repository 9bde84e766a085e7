package e2e

import (
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/coordinator/score"
	"github.com/psimesh/psimesh/internal/testkit"
)

var tomographySeeds = flag.Int("tomography-seeds", 0, "run the tomography figures over this many seeds, as docs/tomography.md does with 50")

// slowUnlessSeeded lets -tomography-seeds ask for a long test, as PSIMESH_SLOW does.
func slowUnlessSeeded(t *testing.T) {
	t.Helper()
	if *tomographySeeds == 0 {
		testkit.Slow(t)
	}
}

func eachSeed(usual int, try func(seed string)) {
	if *tomographySeeds > 0 {
		usual = *tomographySeeds
	}
	for seed := range usual {
		try(fmt.Sprint(seed + 1))
	}
}

func wantEveryLink(t *testing.T, r *score.Report) {
	t.Helper()
	if r.Links == 0 || !r.FalseLinks.Known || r.FalseLinks.Value+r.MissedLinks.Value > 0 {
		t.Errorf("%s found %d links, %g false, and missed %g; %s: %s", r.Estimator, r.Links, r.FalseLinks.Value, r.MissedLinks.Value, r.Verdict, r.Reason)
	}
}

// trueGraph writes the links among a run's taps, and returns the file's name.
func (w *workspace) trueGraph(out string) string {
	text := ""
	for _, pair := range w.table(out, "links.csv") {
		if pair.number("true_weight") != 0 {
			text += pair["from"] + " " + pair["to"] + "\n"
		}
	}
	return w.write(out+".edges", text)
}

const sectionIV = `
graph: {kind: erdos-renyi, agents: 100, probability: 0.8}
task: {kind: var}
weights: {rule: metropolis, rho: 0.9}
trials: 200
observer: {agents: 20, taps: psi, from_round: 101}
`

func TestSectionIVOfTheTomographyPaper(t *testing.T) {
	slowUnlessSeeded(t)
	t.Parallel()
	var seeds, gap, bias, paperWrong, autoWrong, inferWrong float64
	eachSeed(1, func(seed string) {
		w := newWorkspace(t)
		paper := w.run("paper", sectionIV, "--seed", seed, "--set", "rounds=2601", "--set", "observer.estimator=granger", "--set", "observer.record=npy", inMemory).Tomography
		auto := w.run("auto", sectionIV, "--seed", seed, "--set", "rounds=1353", inMemory).Tomography
		inferred := w.start("infer", "paper/taps.npy", "--truth", w.trueGraph("paper"), "--json").tomography()
		testkit.NoError(t, os.Remove(w.path("paper", "taps.npy")))
		if paper.Samples != 500000 || auto.Samples != 250000 || math.Abs(paper.Theorem.Bias-1.325) > 0.03 {
			t.Fatalf("%d and %d samples; Theorem 1 gives %+v", paper.Samples, auto.Samples, paper.Theorem)
		}
		if math.Abs(paper.Gap.Value-0.867) > 0.1 || math.Abs(paper.Bias.Value-1.286) > 0.1 {
			t.Errorf("seed %s: gap %.3f, bias %.3f", seed, paper.Gap.Value, paper.Bias.Value)
		}
		seeds, gap, bias = seeds+1, gap+paper.Gap.Value, bias+paper.Bias.Value
		paperWrong, autoWrong, inferWrong = paperWrong+paper.Wrong.Value, autoWrong+auto.Wrong.Value, inferWrong+inferred.Wrong.Value
	})
	t.Logf("%g seeds: gap %.3f, bias %.3f; pairs wrong: granger %.3f%%, auto on half the samples %.3f%%, infer %.3f%%",
		seeds, gap/seeds, bias/seeds, 100*paperWrong/seeds, 100*autoWrong/seeds, 100*inferWrong/seeds)
	if max(paperWrong, autoWrong, inferWrong)/seeds >= 0.001 {
		t.Error("0.1% of the pairs are wrong, or more")
	}
}

func TestInnovationOnTheSubspacePapersNetwork(t *testing.T) {
	slowUnlessSeeded(t)
	t.Parallel()
	geo50 := referenceGraph(t, "geo50")
	scenario := "graph: {file: " + geo50 + "}\ntrials: 20\nobserver: {agents: 20, from_round: 1501}\n"
	const signed, lossy = "subspace: {kind: laplacian, rank: 3}\n", "faults: [{kind: loss, probability: 0.2}]\n"
	var aucs []float64
	meanAUC := 0.0
	eachSeed(2, func(seed string) {
		w := newWorkspace(t)
		r := w.run("signed", scenario+signed, "--seed", seed, "--set", "rounds=3501").Tomography
		if r.Samples != 200000 || r.FalseLinks.Value > 0 || !r.WeightError.Known || r.WeightError.Value > 0.03 {
			t.Errorf("seed %s: %g false links and weights off by %.3f, from %d samples", seed, r.FalseLinks.Value, r.WeightError.Value, r.Samples)
		}
		aucs = append(aucs, r.AUC.Value)
		meanAUC += (r.AUC.Value - meanAUC) / float64(len(aucs))
		wantEveryLink(t, w.run("lossy", scenario+lossy, "--seed", seed, "--set", "rounds=3501", inMemory).Tomography)
		if *tomographySeeds == 0 {
			return
		}
		for i, more := range []string{signed, lossy} {
			if r := w.run(fmt.Sprint(i), scenario+more, "--seed", seed, "--set", "rounds=21501", inMemory).Tomography; r.FalseLinks.Value > 0 {
				t.Errorf("seed %s, %s: ten times the samples bring %g false links", seed, more, r.FalseLinks.Value)
			}
		}
	})
	// A few optimal weights are smaller than their standard error, and a draw that taps them scores less.
	if t.Logf("signed weights: AUC %.4f on average, from %.4f", meanAUC, aucs); meanAUC < 0.995 {
		t.Error("the AUC is below 0.995")
	}
}

const tappedRing = `
graph: {kind: ring, agents: 12}
trials: 4
rounds: 2000
observer: {agents: [0, 1, 2, 3, 4, 6], from_round: 601}
`

func TestCutsAndCrashesAreFoundFromTheTaps(t *testing.T) {
	t.Parallel()
	r := newWorkspace(t).run("out", tappedRing+`faults:
  - {kind: cut, links: [[0, 1]], from_round: 1000, to_round: 1299}
  - {kind: crash, agents: [3], from_round: 1700}
`).Tomography
	wantEveryLink(t, r)
	want := []score.Change{
		{Kind: "vanished", Round: 1000, From: "0", To: "1"}, {Kind: "appeared", Round: 1300, From: "0", To: "1"}, {Kind: "silent", Round: 1700, Agent: "3"},
	}
	if !slices.EqualFunc(r.Changes, want, func(got, want score.Change) bool {
		return got.Kind == want.Kind && got.From+got.To+got.Agent == want.From+want.To+want.Agent && max(got.Round-want.Round, want.Round-got.Round) <= r.Window
	}) {
		t.Errorf("got the changes %+v", r.Changes)
	}
}

func TestALinkCutAllAlongIsNotMissed(t *testing.T) {
	t.Parallel()
	wantEveryLink(t, newWorkspace(t).run("out", tappedRing+"faults: [{kind: cut, links: [[0, 1]], from_round: 100}]\n").Tomography)
}

func TestTheDashboardScoresAsTheSummaryDoes(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	run := w.startRun("out", tappedRing+"faults: [{kind: cut, links: [[0, 1]], from_round: 100}]\n", "--set", "rounds=forever", "--set", "pace=1ms")
	address, state := run.dashboard(), ""
	eventually(t, "the page to find the links", func() bool {
		fetch(t, "GET", dashboardURL(t, address, "/figures"), "") // the finding is scored as it is drawn
		_, state = fetch(t, "GET", dashboardURL(t, address, "/state"), "")
		return strings.Contains(state, "innovation: 3 links")
	})
	run.finish()
	wantEveryLink(t, run.summary().Tomography)
	if !strings.Contains(state, "innovation: 3 links, 0 false, 0 missed") {
		t.Errorf("the page says %s", state)
	}
}

func TestInferOnARecordingRepeatsTheObserver(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"csv", "npy"} {
		w := newWorkspace(t)
		w.run("out", tappedRing, "--set", "observer.record="+kind, inMemory)
		w.start("infer", "out/taps."+kind, "--truth", w.trueGraph("out"), "--out", "found").exits(0).says("innovation: 4 links, 0 false, 0 missed")
		live := w.table("out", "links.csv")
		for i, pair := range w.table("found", "links.csv") {
			if pair["weight"] != live[i]["weight"] || pair["linked"] != live[i]["linked"] {
				t.Errorf("%s: inferred %v, but the observer had %v", kind, pair, live[i])
			}
		}
	}
}

func TestARecordingSurvivesAKill(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.run("whole", tappedRing, "--set", "observer.record=npy", "--set", "observer.from_round=2")
	p := w.startRun("killed", tappedRing, "--set", "observer.record=npy", "--set", "observer.from_round=2", "--set", "pace=1ms", "--checkpoint-every", "100ms")
	w.awaitCheckpoint("killed")
	p.kill()
	w.start("resume", "killed").exits(0)
	for _, file := range []string{"taps.npy", "links.csv"} {
		if w.read("whole", file) != w.read("killed", file) {
			t.Errorf("%s differs", file)
		}
	}
}

func TestInferRefusesBadInput(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("few.csv", "a,b\n0.5,1\n0.1,2.5\n0.7,0.3\n")
	w.start("infer", "few.csv").exits(0).says("inconclusive", "too few samples")
	w.start("infer", "absent.csv").exits(2).says("absent.csv")
	w.start("infer", "few.csv", "--estimator", "grangr").exits(2).says(`did you mean "granger"`)
	w.start("infer", "few.csv", "--estimator", "innovation").exits(2).says("needs each agent's w")
	w.start("infer", "few.csv", "--out", ".").exits(2).says("never overwritten")
	w.start("observe").exits(2).says("no run is going on")
}
