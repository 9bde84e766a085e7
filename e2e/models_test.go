package e2e

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/psimesh/psimesh/internal/testkit"
)

func TestSoftmaxReachesThePooledFitThatAnotherSolverFinds(t *testing.T) {
	t.Parallel()
	const rows, classes, ridge = 90, 3, 0.05
	r, table := rand.New(rand.NewPCG(3, 4)), "a,b,label\n"
	var xs [rows][2]float64
	for i := range xs {
		xs[i] = [2]float64{r.NormFloat64() + float64(i%classes), r.NormFloat64() - float64(i%classes/2)}
		table += fmt.Sprintf("%v,%v,%s\n", xs[i][0], xs[i][1], []string{"c", "b", "a"}[i%classes])
	}
	risk := func(w []float64) (sum float64) {
		for i, x := range xs {
			logits := make([]float64, classes)
			for c := range logits {
				logits[c] = x[0]*w[c] + x[1]*w[classes+c] + w[2*classes+c]
			}
			sum += (floats.LogSumExp(logits) - logits[2-i%classes]) / rows
		}
		return sum + ridge*floats.Dot(w[:2*classes], w[:2*classes])/2
	}
	want := make([]float64, 3*classes)
	for range 600 {
		floats.AddScaled(want, -0.7, fd.Gradient(nil, risk, want, &fd.Settings{Formula: fd.Central}))
	}

	w := newWorkspace(t)
	w.write("rows.csv", table)
	const scenario = `{rounds: 3500, graph: {kind: ring, agents: 4}, strategy: {kind: exact-diffusion, step_size: 0.15},
task: {kind: softmax, ridge: 0.05, data: {file: rows.csv, split: dirichlet%s}}}`
	s := w.run("pooled", fmt.Sprintf(scenario, ", weigh: rows"), inMemory)
	got := estimateIn(w.table("pooled", "estimates.csv")[0])
	if off := floats.Distance(got, want, 2); off > 1e-5 || *s.MSD > -150 || math.Abs(s.Evaluation["training_loss"]-risk(want)) > 1e-9 {
		t.Errorf("the estimate is %.2g from the solver's, at %.0f dB; the loss is %v, want %v", off, *s.MSD, s.Evaluation["training_loss"], risk(want))
	}
	w.start("check", w.write("equal.yaml", fmt.Sprintf(scenario, ""))).exits(0).says("away from the fit to all rows pooled")
}

const smallNetwork = `{rounds: 150, trials: 2, graph: {kind: ring, agents: 6}, strategy: {step_size: 0.1},
task: {kind: mlp, hidden: [16], data: {generate: {rows: 600, features: 8, classes: 3, clusters: 2, spread: 0.5}, split: dirichlet, held_out: 0.2}}}`

func TestANetworkLearnsAndItsCurvesDoNotDependOnPlacement(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	one, three := w.run("one", smallNetwork, inMemory), w.run("three", smallNetwork, "--processes=3")
	if one.Digest != three.Digest || w.read("one", "curves.csv") != w.read("three", "curves.csv") {
		t.Error("the digests or the curves differ")
	}
	curve := w.table("one", "curves.csv")
	last := curve[len(curve)-1]
	accuracy := one.Evaluation["held_out_accuracy"]
	if accuracy < 0.9 || math.Abs(last.number("held_out_accuracy")-accuracy) > 1e-12 || math.Abs(last.number("loss")-one.Evaluation["local_loss"]) > 1e-12 {
		t.Errorf("the curve ends at %v, and the summary has %v", last, one.Evaluation)
	}
	if last.number("link_bytes") != float64(*one.Messages.LinkBytes) {
		t.Errorf("the curve ends at %s bytes, and the summary has %d", last["link_bytes"], *one.Messages.LinkBytes)
	}

	var byTrial [2][][]float64
	for _, r := range w.table("one", "estimates.csv") {
		byTrial[int(r.number("trial"))] = append(byTrial[int(r.number("trial"))], estimateIn(r))
	}
	disagreement := 0.0 // half the mean squared distance between two agents
	for _, estimates := range byTrial {
		for _, a := range estimates {
			for _, b := range estimates {
				disagreement += math.Pow(floats.Distance(a, b, 2), 2) / (2 * 6 * 6 * 2)
			}
		}
	}
	if got := last.number("disagreement"); math.Abs(got/disagreement-1) > 1e-9 {
		t.Errorf("the disagreement is %v, want %v", got, disagreement)
	}
	if !strings.Contains(w.read("one", "report.html"), "Held-out accuracy against bytes") {
		t.Error("the report lacks the accuracy against bytes")
	}
	w.start("replay", "one").exits(0)
	w.start("check", "one.yaml", "--set=strategy.start=zero").exits(2).says("would learn nothing")
}

func TestAgentsAverageTheStartsInAFile(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("starts.csv", "a,b\n1,10\n2,20\n6,30\n3,-20\n")
	s := w.run("out", "{rounds: 60, graph: {kind: ring, agents: 4}, task: {kind: average, dim: 2}, strategy: {start: {file: starts.csv}}}", inMemory)
	if got := estimateIn(w.table("out", "estimates.csv")[2]); floats.Distance(got, []float64{3, 10}, 2) > 1e-12 || *s.MSD > -250 {
		t.Errorf("agent 2 ends at %v, and the network at %.0f dB", got, *s.MSD)
	}
	w.write("starts.csv", "0,0\n")
	w.start("replay", "out").exits(0)
}

func TestAveragingRefusesWhatActsThroughACost(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("mean.yaml", "{graph: {kind: ring, agents: 4}, task: {kind: average, dim: 2}}")
	w.start("check", "mean.yaml").exits(0)
	w.start("check", "mean.yaml", "--set=strategy.kind=admm").exits(2).says("does not keep the mean of the starts")
	w.start("check", "mean.yaml", "--set=strategy.step_size=[0.01, 0.5]").exits(2).says("takes no steps")
	w.start("check", "mean.yaml", "--set=weights={rule: smooth, eta: 1}").exits(2).says("task has none")
}

func TestNetworksReachTheUsualAccuracyOnDigits(t *testing.T) {
	t.Parallel()
	const scenario = `{rounds: 2000, graph: {kind: ring, agents: 16}, strategy: {step_size: 0.1},
task: {kind: mlp, hidden: [32], batch: 16, scaling: max, data: {file: %q, split: dirichlet, held_out: 0.2}}}`
	w := newWorkspace(t)
	digits := fmt.Sprintf(scenario, testkit.Shared(t, "data/tables/digits.csv"))
	accuracy := w.run("digits", digits, inMemory).Evaluation["held_out_accuracy"]
	if accuracy < 0.93 || accuracy > 0.98 {
		t.Errorf("the accuracy is %.3f, want 0.95 to 0.96", accuracy)
	}
}

// An agent that gets rows of one class has no best intercept of its own. The search for it must end.
func TestAnUnboundedInterceptIsRefused(t *testing.T) {
	t.Parallel()
	rows, err := os.ReadFile("testdata/one-class-agent.csv")
	testkit.NoError(t, err)
	w := newWorkspace(t)
	w.write("rows.csv", string(rows))
	const scenario = `seed: 2063
graph: {kind: complete, agents: 5}
task: {kind: logistic, data: {file: rows.csv, split: dirichlet, held_out: 0.2}, ridge: 0.6, intercept: true}
subspace: {kind: overlapping, shared: [{entries: [0]}]}
weights: projection
`
	w.start("check", w.write("s.yaml", scenario)).exits(2).says("no unique minimiser")
}
