package e2e

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/internal/curve"
	"github.com/psimesh/psimesh/internal/testkit"
)

const tenOnARing = "graph: {kind: ring, agents: 10}\n"

func heartScale(t *testing.T) string { return testkit.Shared(t, "data/tables/heart_scale") }

func TestRunsFarFromTheirSteadyStateAreNotSettled(t *testing.T) {
	t.Parallel()
	const scenario = tenOnARing + `trials: 5
cases:
  delay: {faults: [{kind: delay, rounds: 20}]}
  loss: {faults: [{kind: loss, probability: 0.9}]}
  stragglers: {faults: [{kind: straggler, count: 10, every: 20}]}
  cta: {strategy: {kind: cta, step_size: 0.0001}}
  dgd: {strategy: {kind: dgd, step_size: 0.0001}}
  exact: {strategy: {kind: exact-diffusion, step_size: 0.0001}}
  tracking: {strategy: {kind: gradient-tracking, step_size: 0.0001}}
  frozen: {strategy: {kind: cta, step_size: 0.0000001}}
  settled: {strategy: cta, faults: [{kind: loss, probability: 0.2}]}
`
	w := newWorkspace(t)
	for _, r := range w.startRun("out", scenario, inMemory).exits(0).compared().Runs {
		if s := r.Summary; *s.Settled != (r.Case == "settled") || !*s.Settled && s.Trend != curve.Falling {
			t.Errorf("%s at %.1f dB: settled %v, and %s", r.Case, *s.MSD, *s.Settled, s.Trend)
		}
	}
	if marked := strings.Count(w.read("out", "report.html"), "completed, not settled"); marked != 8 {
		t.Errorf("the table marks %d rows as not settled, want 8", marked)
	}
}

// The error is level between two halvings of the step, and falls by 3 dB at each.
func TestAPlateauBetweenHalvingsIsNotSettled(t *testing.T) {
	t.Parallel()
	s := newWorkspace(t).run("out", tenOnARing+"rounds: 1010\ntrials: 32\nstrategy: {step_size: 0.2, schedule: halving, decay_rounds: 500}", inMemory)
	if *s.Settled {
		t.Errorf("it is settled at %.1f dB", *s.MSD)
	}
}

func TestARisingRunSaysSo(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.start("run", "demo", "--set", "strategy=dgd", "--set", "subspace.rank=4", "--set", "trials=2", "--set", "observer=", "--set", "expect=",
		"--set", "weights=optimal", "--out", "out", inMemory).wait()
	if s := w.storedSummary("out"); s.Divergence == nil && (*s.Settled || s.Trend != curve.Rising || !strings.Contains(strings.Join(s.Notes, " "), "growing")) {
		t.Errorf("settled %v, %s, with the notes %q", *s.Settled, s.Trend, s.Notes)
	}
}

// The survivors get 66 of the 81 held-out rows right, and an estimate that is still 0 gets 43.
func TestOnlyLiveHonestAgentsAreScored(t *testing.T) {
	t.Parallel()
	scenario := fmt.Sprintf(`graph: {kind: complete, agents: 10}
strategy: {step_size: 0.1}
task: {kind: logistic, ridge: 0.01, data: {file: %q, held_out: 0.3}}
cases:
  dead: {faults: [{kind: crash, agents: [0, 1, 2, 3, 4]}]}
  absent: {faults: [{kind: join, agents: [0, 1, 2, 3, 4], from_round: 5000}]}
  lying: {faults: [{kind: byzantine, agents: [0, 1, 2, 3, 4], attack: nan}, {kind: cut, agents: [0, 1, 2, 3, 4]}]}
`, heartScale(t))
	runs := newWorkspace(t).startRun("out", scenario, inMemory).exits(0).compared().Runs
	for _, r := range runs {
		within(t, r.Case+": the accuracy", r.Summary.Evaluation["held_out_accuracy"], 66.0/81, 1e-9)
		within(t, r.Case+": the loss", r.Summary.Evaluation["training_loss"], runs[0].Summary.Evaluation["training_loss"], 1e-3)
	}
}

func TestTheOptimumHasTheLeastTrainingLoss(t *testing.T) {
	t.Parallel()
	scenario := fmt.Sprintf(`rounds: 3000
graph: {kind: ring, agents: 10}
task: {kind: logistic, data: {file: %q, split: dirichlet, held_out: 0.2}, ridge: 0.01}
strategy: {step_size: 0.5}
cases:
  alone: {weights: identity}
  dgd: {strategy: dgd}
  atc: {}
  exact: {strategy: exact-diffusion}
`, heartScale(t))
	worse := math.Inf(1)
	for _, r := range newWorkspace(t).startRun("out", scenario, inMemory).exits(0).compared().Runs {
		loss := r.Summary.Evaluation["training_loss"]
		if !(loss < worse) {
			t.Errorf("%s has the loss %g, and the case before it %g", r.Case, loss, worse)
		}
		worse = loss
	}
}

// Agent a's rows ask for w = 0, and b's for w = 4.
func TestTrainingLossIsTheNetworksObjective(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("rows.csv", "who,x,y\na,1,0\nb,1,4\nb,1,4\n")
	w.write("net.edges", "a b\n")
	const scenario = `rounds: 200
graph: {file: net.edges}
task: {kind: least-squares, data: {file: rows.csv, agent_column: who}}
strategy: {step_size: 0.5}
cases:
  together:
  alone: {weights: identity}
  apart: {subspace: {kind: clusters, clusters: [[a], [b]]}, weights: identity}
`
	for i, r := range w.startRun("out", scenario, inMemory).exits(0).compared().Runs {
		within(t, r.Case, r.Summary.Evaluation["training_loss"], []float64{2, 4, 0}[i], 1e-9)
	}
}

func TestBytesAreThoseOfOneTrialOnTheLinksInUse(t *testing.T) {
	t.Parallel()
	const scenario = `rounds: 500
graph: {kind: ring, agents: 16}
cases:
  ring: {}
  complete: {graph: {kind: complete}}
  alone: {weights: identity}
  tracking: {strategy: gradient-tracking}
  hundred: {trials: 100}
  tenth: {faults: [{kind: time-varying, probability: 0.9}]}
`
	w := newWorkspace(t)
	want := map[string]float64{"ring": 640_000, "complete": 4_800_000, "tracking": 1_280_000, "hundred": 640_000, "tenth": 64_000}
	for _, r := range w.startRun("out", scenario, inMemory).exits(0).compared().Runs {
		tolerance := 0.0
		if r.Case == "tenth" {
			tolerance = 6400
		}
		within(t, r.Case, float64(*r.Summary.Messages.LinkBytes), want[r.Case], tolerance)
	}
	if !strings.Contains(w.read("out", "plots", "error-against-bytes.svg"), "alone (sends nothing)") {
		t.Error("the plot leaves a case out without a word")
	}
}

func TestCasesWithDifferentOptimaAreComparedFromTheTargets(t *testing.T) {
	t.Parallel()
	const scenario = `seed: 19
trials: 20
rounds: 1500
graph: {kind: geometric, agents: 50, radius: 0.4}
task: {kind: lms, target: {kind: smooth}}
subspace: {kind: laplacian, rank: 3}
cases:
  rank 1: {subspace.rank: 1}
  rank 3: {weights: optimal}
`
	w := newWorkspace(t)
	p := w.start("run", w.write("s.yaml", scenario), "--out", "out", inMemory).exits(0).says("different optima")
	if table, _, _ := strings.Cut(p.stdout.String(), "throughout"); strings.Contains(table, "msd_db") || !strings.Contains(table, "msd_target_db") {
		t.Errorf("the table is\n%s", table)
	}
	rows := w.table("out", "comparison.csv")
	within(t, "what rank 1 loses", rows[0].number("msd_target_db")-rows[1].number("msd_target_db"), 14, 1)
	if !strings.Contains(w.read("out", "plots", "learning-curve.svg"), "from the target") {
		t.Error("the curves are not measured from the targets")
	}
}

func TestACrashThatMovesTheOptimumKeepsOneReference(t *testing.T) {
	t.Parallel()
	// Agent 2 alone has the label 3, so the least mean of the three squared errors is at 1, and without it at 0.
	const scenario = `graph: {kind: complete, agents: 3}
rounds: 600
task: {kind: least-squares, data: {file: rows.csv, agent_column: agent}}
strategy: {step_size: 0.05}
cases:
  clean:
  dead: {faults: [{kind: crash, agents: [2], from_round: 100}]}
`
	w := newWorkspace(t)
	w.write("rows.csv", "agent,x,y\n0,1,0\n1,1,0\n2,1,3\n")
	w.start("run", w.write("s.yaml", scenario), "--out", "out", inMemory).exits(0).says("compared by evaluation.whole_training_loss")
	rows := w.table("out", "comparison.csv")
	const loss = "evaluation.whole_training_loss"
	within(t, "the loss with the crash over that without", rows[1].number(loss)/rows[0].number(loss), 9.0/6, 1e-6)
	within(t, "the shift", rows[1].number("faults.optimum_shift_db"), 0, 1e-6)
	if !strings.Contains(w.read("out", "comparison.tex"), "own optimum") {
		t.Error("the table for a paper does not say what the faults' figures are measured from")
	}
	same := w.start("run", "s.yaml", "--case", "dead", "--sweep", "strategy.step_size=0.05,0.1", inMemory).exits(0)
	if strings.Contains(same.stdout.String(), "different optima") {
		t.Error("runs with the same crash have different optima")
	}
}

func TestAFaultsPeakCostAndRecoveryAreShown(t *testing.T) {
	t.Parallel()
	const scenario = tenOnARing + `rounds: 800
trials: 20
strategy: {step_size: 0.05}
faults: [{kind: crash, agents: [3], state: lose, from_round: 400, to_round: 450}]
`
	w := newWorkspace(t)
	w.start("run", w.write("s.yaml", scenario), "--out", "out", inMemory).exits(0).says("a peak of -10.8 dB", "a cost of 1.0 dB", "recovered in")
	if !strings.Contains(w.read("out", "report.html"), "a peak of -10.8 dB") {
		t.Error("the report lacks the peak")
	}
	w.start("run", "s.yaml", "--set", "cases={clean: {faults: []}, crash: }", inMemory).exits(0).
		says("faults.during_db", "-21.79", "faults.peak_db", "-10.8", "faults.cost_db", "faults.recovery_rounds")
}

func TestTheoryIsWithinADecibelOnDataSets(t *testing.T) {
	t.Parallel()
	scenario := fmt.Sprintf(`rounds: 5000
task: {kind: logistic, data: {file: %q}}
cases:
  skewed: {trials: 8, graph: {kind: ring, agents: 20}, task: {data.split: dirichlet, ridge: 0.1, batch: 4}, strategy.step_size: 0.02}
  exact: {graph: {kind: ring, agents: 10}, task: {data.held_out: 0.3, ridge: 0.01}, strategy.step_size: 0.3}
`, heartScale(t))
	for i, r := range newWorkspace(t).startRun("out", scenario, inMemory).exits(0).compared().Runs {
		within(t, r.Case+": the error", *r.Summary.MSD, []float64{-22.5, -15.9}[i], 0.3)
		within(t, r.Case+": theory", *r.Summary.Theory.MSD, *r.Summary.MSD, 1)
	}
}

func TestThereIsNoBandOnceTrialsShareAFault(t *testing.T) {
	t.Parallel()
	const scenario = tenOnARing + `rounds: 40
trials: 16
cases:
  links: {faults: [{kind: time-varying, probability: 0.5, every: 10, from_round: 21}]}
  churn: {faults: [{kind: churn, probability: 0.05, from_round: 21}]}
  straggler: {faults: [{kind: straggler, count: 3, from_round: 21}]}
  loss: {faults: [{kind: loss, probability: 0.5, from_round: 21}]}
`
	w := newWorkspace(t)
	for _, r := range w.startRun("out", scenario, inMemory).exits(0).compared().Runs {
		rows := w.table("out", r.Folder, "curves.csv")
		if !(rows[19].number("msd_std_error") > 0) || (rows[20]["msd_std_error"] != "") != (r.Case == "loss") {
			t.Errorf("%s: rounds 20 and 21 are %v and %v", r.Case, rows[19], rows[20])
		}
	}
	if !strings.Contains(w.read("out", "report.html"), "There is no band") {
		t.Error("the report does not say why bands are missing")
	}
}

// Twelve seeds of one problem, whose mean error theory gives exactly.
func TestBandsCoverTheTrueMean(t *testing.T) {
	t.Parallel()
	const scenario = tenOnARing + `rounds: 1000
task: {regressor_variance: 1, noise_variance: 0.1}
strategy: {step_size: 0.1}
sweep: {trials: [2, 4, 64]}
repeats: 12
`
	w := newWorkspace(t)
	student := map[int]float64{2: 12.706, 4: 3.182, 64: 2.365}
	covered := map[int]float64{}
	for _, r := range w.startRun("out", scenario, inMemory).exits(0).compared().Runs {
		s := r.Summary
		for _, row := range w.table("out", r.Folder, "curves.csv")[200:] {
			msd := row.number("msd")
			if math.Abs(curve.Decibels(msd)-*s.Theory.MSD) <= student[s.Trials]*10/math.Ln10*row.number("msd_std_error")/msd {
				covered[s.Trials] += 1.0 / (12 * 800)
			}
		}
	}
	for trials := range student {
		within(t, fmt.Sprint("the coverage with ", trials, " trials"), covered[trials], 0.95, 0.025)
	}
}

func TestARunSaysThatNobodyWasLeft(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	for _, from := range []string{"1", "190"} {
		s := w.run("from"+from, tenOnARing+"rounds: 200", "--set", "faults.0={kind: crash, count: 10, from_round: "+from+"}", inMemory)
		if s.MSD != nil || *s.Settled || !strings.Contains(strings.Join(s.Notes, " "), "Nobody was left") {
			t.Errorf("from round %s: %+v", from, s)
		}
	}
}
