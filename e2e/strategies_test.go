package e2e

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/psimesh/psimesh/agent"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/agent/strategy"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/testkit"
	"github.com/psimesh/psimesh/proto/section"
)

// estimateIn reads the vector in a row of estimates.csv.
func estimateIn(r row) (w []float64) {
	for d := 0; r["w"+strconv.Itoa(d)] != ""; d++ {
		w = append(w, r.number("w"+strconv.Itoa(d)))
	}
	return w
}

// furthestEstimate returns the largest distance between matching rows of two estimates.csv.
func furthestEstimate(a, b []row) (furthest float64) {
	if len(a) == 0 || len(a) != len(b) {
		return math.Inf(1)
	}
	for i := range a {
		furthest = max(furthest, floats.Distance(estimateIn(a[i]), estimateIn(b[i]), 2))
	}
	return furthest
}

// certifiedError bounds every estimate's distance from the minimiser of the
// summed costs without solving for it: where the mean cost is ridge-strongly
// convex, no point is further from it than its gradient's norm over the ridge.
func certifiedError(t *testing.T, task section.Packed, ridge float64, estimates []row) float64 {
	kind, err := agent.AllKinds(agent.Kinds{}, false).Tasks.Unpack(task)
	testkit.NoError(t, err)
	setting := learn.Setting{Seed: 1, Files: testkit.Files{}}
	for _, r := range estimates {
		setting.Names = append(setting.Names, r["agent"])
	}
	problem, err := kind.Split(setting)
	testkit.NoError(t, err)

	first := estimateIn(estimates[0])
	sum, gradient, spread := make([]float64, len(first)), learn.NewMat(len(first), 1), 0.0
	for k, shard := range problem.Shards {
		c, err := kind.Cost(shard)
		testkit.NoError(t, err)
		testkit.NoError(t, c.Gradient(&learn.Step{Lanes: 1}, learn.Mat{Dim: len(first), Lanes: 1, V: first}, gradient))
		floats.Add(sum, gradient.V)
		spread = max(spread, floats.Distance(first, estimateIn(estimates[k]), 2))
	}
	return spread + floats.Norm(sum, 2)/float64(len(estimates))/ridge
}

func TestExactMethodsReachTheLogisticOptimumAndDiffusionDoesNot(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("six runs of 10,000 rounds")
	}
	for _, table := range []string{"heart_scale", "mushrooms"} {
		keys := fmt.Sprintf(`"data": {"file": %q, "split": "dirichlet"}, "ridge": 0.1, "batch": "all"`, testkit.Shared(t, "data/tables/"+table))
		for _, kind := range []string{"exact-diffusion", "gradient-tracking", "atc"} {
			w := newWorkspace(t)
			s := w.run("out", fmt.Sprintf("{seed: 1, rounds: 10000, graph: {file: %q}, task: {kind: logistic, %s}, strategy: {kind: %s, step_size: 0.1}}",
				testkit.Shared(t, "data/graphs/Geant2012.graphml"), keys, kind), inMemory)
			bound := certifiedError(t, section.Packed{Kind: "logistic", JSON: []byte("{" + keys + "}")}, 0.1, w.table("out", "estimates.csv"))
			rms := math.Pow(10, *s.MSD/20)
			t.Logf("%s, %s: error %.2g (root mean square), at most %.2g", table, kind, rms, bound)
			if exact := kind != "atc"; exact && !(bound < 1e-8 && rms < 1e-8) || !exact && !(rms > 1e-2) {
				t.Errorf("%s, %s: error %g, at most %g", table, kind, rms, bound)
			}
		}
	}
}

// Agent k has the cost (w − k)²/2, so the optimum is the mean index.
func TestPushSumsBiasFallsTenfoldWithTheStep(t *testing.T) {
	t.Parallel()
	const agents = 12
	edges, table := "", "node,x,y\n"
	for k := range agents {
		edges += fmt.Sprintln(k, (k+1)%agents)
		if k%3 == 0 {
			edges += fmt.Sprintln(k, (k+5)%agents)
		}
		table += fmt.Sprintf("%d,1,%d\n", k, k)
	}
	w := newWorkspace(t)
	w.write("ring.edges", edges)
	w.write("table.csv", table)
	const scenario = `
rounds: 20000
graph: {file: ring.edges, directed: true}
task: {kind: least-squares, data: {file: table.csv, label: y, agent_column: node}, batch: all}
strategy: {kind: push-sum}
`
	bias := func(step string) (worst float64) {
		w.run(step, scenario, "--set", "strategy.step_size="+step, inMemory)
		for _, r := range w.table(step, "estimates.csv") {
			worst = max(worst, math.Abs(r.number("w0")-(agents-1)/2.0))
		}
		return worst
	}
	coarse, fine := bias("0.01"), bias("0.001")
	t.Logf("bias %.3g at step 0.01 and %.3g at 0.001: %.2f times less", coarse, fine, coarse/fine)
	if !(math.Abs(coarse/fine-10) < 0.5) {
		t.Errorf("the bias fell from %g to %g", coarse, fine)
	}
	w.startRun("refused", scenario, "--set", "strategy.kind=exact-diffusion", "--set", "weights.rule=out-degree").exits(2)
}

func TestTrimmedMeanResistsFiveSignFlippers(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	scenario := fmt.Sprintf(`
rounds: 1500
trials: 8
graph: {file: %q}
faults: [{kind: byzantine, agents: [3, 11, 24, 37, 45], attack: sign-flip}]
`, referenceGraph(t, "geo50"))
	plain, trimmed := *w.run("atc", scenario, inMemory).MSD, *w.run("trimmed", scenario+"strategy: {kind: trimmed-mean, trim: 0.3}", inMemory).MSD
	t.Logf("plain diffusion %.1f dB, trimmed mean %.1f dB", plain, trimmed)
	if !(trimmed < plain-10) {
		t.Errorf("the trimmed mean has %.1f dB, and plain diffusion %.1f", trimmed, plain)
	}
}

func TestFourBitsKeepTheErrorOnAnEighthOfTheBytes(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	scenario := fmt.Sprintf("rounds: 4000\ngraph: {file: %q}\ntask: {dim: 100}\nstrategy: {step_size: 0.003}\n", referenceGraph(t, "geo50"))
	full, small := w.run("full", scenario), w.run("small", scenario+"compression: {kind: quantise, bits: 4}")
	t.Logf("%.2f dB on %d bytes; with 4 bits, %.2f dB on %d", *full.MSD, full.Messages.Bytes, *small.MSD, small.Messages.Bytes)
	if !(math.Abs(*small.MSD-*full.MSD) < 1) || *full.MSD > -20 || 8*small.Messages.Bytes > full.Messages.Bytes {
		t.Errorf("%.2f dB on %d bytes, against %.2f dB on %d", *small.MSD, small.Messages.Bytes, *full.MSD, full.Messages.Bytes)
	}
}

func TestEveryStrategyRunsAndReplaysUnderFaults(t *testing.T) {
	t.Parallel()
	const scenario = `
trials: 2
faults:
  - {kind: loss, probability: 0.1}
  - {kind: crash, agents: [2], from_round: 30, to_round: 60}
`
	for _, kind := range strategy.Kinds {
		t.Run(kind.Name, func(t *testing.T) {
			w := newWorkspace(t)
			graph := "graph: {kind: ring, agents: 8, reach: 2}\n"
			if kind.Name == "fedavg" {
				graph = "graph: {kind: star, agents: 8}\n"
			}
			rounds := "rounds: 120\ncompression: {kind: quantise}\n"
			if learn.ClockOf(kind.New()) != learn.Synchronous {
				rounds = "rounds: 600\n" // ticks, and no compression is taken
			}
			run := w.startRun("out", scenario+rounds+graph+"strategy: {step_size: 0.03, local_steps: 2, kind: "+kind.Name+"}").exits(0)
			f, fragile := kind.New().(learn.Fragile)
			warning := "no longer"
			if fragile {
				warning = f.BrokenBy(learn.Departure)
			}
			if warning == "" || strings.Contains(run.stdout.String(), warning) != fragile {
				t.Errorf("fragile: %v, but the summary is\n%s", fragile, &run.stdout)
			}
			if msd := *run.summary().MSD; !fragile && !(msd < -10) {
				t.Errorf("it ends at %.1f dB", msd)
			}
			w.start("replay", "out", inMemory).exits(0)
		})
	}
}

func TestOtherStrategiesGetNoneOfDiffusionsPromises(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	const ring = "rounds: 300\ngraph: {kind: ring, agents: 6}\n"
	for out, keys := range map[string]string{
		"schedule": "strategy: {schedule: inverse, decay_rounds: 5}",
		"signed":   "strategy: gradient-tracking\nweights: optimal",
	} {
		run := w.startRun(out, ring+keys).exits(0)
		if s := run.summary(); s.Theory != (result.Theory{}) || strings.Contains(run.stdout.String(), "sure to") {
			t.Errorf("%s: theory %+v, notes %q", out, s.Theory, s.Notes)
		}
	}
	w.startRun("alone", ring+"strategy: median\nweights: identity").exits(2).says("for no cooperation use atc")
	w.startRun("sparse", ring+"strategy: exact-diffusion\ncompression: top-k").exits(2).says("unstable under top-k")
	w.startRun("rash", ring+"compression: {kind: top-k, mixing: 1}", "--set", "rounds=2000").exits(3).says("compression.mixing")
}
