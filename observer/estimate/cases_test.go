package estimate_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/psimesh/psimesh/coordinator/score"
	"github.com/psimesh/psimesh/internal/testkit"
	"github.com/psimesh/psimesh/observer/estimate"
	"github.com/psimesh/psimesh/proto/plan"
)

// outcomes sums up some runs.
type outcomes struct {
	runs, conclusive, wrong, exact int
	links, falseLinks, missed, auc float64
}

func (o *outcomes) add(r *score.Report) {
	o.runs++
	if r.Verdict == estimate.Conclusive {
		o.conclusive++
	}
	if wrong(r) {
		o.wrong++
	}
	if r.FalseLinks.Value+r.MissedLinks.Value == 0 {
		o.exact++
	}
	o.links += r.TrueLinks.Value
	o.falseLinks += r.FalseLinks.Value
	o.missed += r.MissedLinks.Value
	o.auc += (r.AUC.Value - o.auc) / float64(o.runs)
}

func (o *outcomes) String() string {
	return fmt.Sprintf("%d runs, %d conclusive, %d of those wrong, %d with no wrong pair; of %g links %g missed, and %g false; mean AUC %.3f",
		o.runs, o.conclusive, o.wrong, o.exact, o.links, o.missed, o.falseLinks, o.auc)
}

// Each file runs with its own seed, or with those of PSIMESH_SEEDS.
func TestScenariosThatMisleadAnObserver(t *testing.T) {
	for _, c := range []struct {
		name string
		// found is the share of the links that must be found.
		found            float64
		conclusive, slow bool
	}{
		{"wander", 0.95, true, false},
		{"delay", 1, true, false},
		{"turns", 0, false, false},
		{"churn", 0, false, false},
		{"join", 0, false, false},
		{"small-world", 0, false, false},
		{"two-hop-lms", 0, false, true},
		{"two-hop-var", 0, false, true},
		{"easy-directed", 1, true, false},
		{"easy-cta", 0.95, true, false},
		{"easy-straggler", 0.6, true, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			text, err := os.ReadFile("testdata/" + c.name + ".yaml")
			if err != nil {
				t.Fatal(err)
			}
			var o outcomes
			list, given := seeds(t, 1)
			if c.slow && !given {
				testkit.Slow(t)
			}
			for _, seed := range list {
				var overrides []string
				if given {
					overrides = append(overrides, fmt.Sprint("seed=", seed))
				}
				r := observeScenario(t, string(text), overrides...)
				o.add(r)
				t.Log(describe(r))
			}
			t.Log(&o)
			if o.wrong > 0 || o.missed > (1-c.found)*o.links || c.conclusive && 10*o.conclusive < 9*o.runs {
				t.Fail()
			}
		})
	}
}

func TestFaintBiasesMakeNoLink(t *testing.T) {
	for _, c := range []struct{ name, seed string }{{"wander", "7"}, {"wander", "25"}, {"small-world", "14"}, {"easy-directed", "13"}} {
		text, err := os.ReadFile("testdata/" + c.name + ".yaml")
		if err != nil {
			t.Fatal(err)
		}
		if r := observeScenario(t, string(text), "seed="+c.seed); wrong(r) {
			t.Errorf("%s, seed %s: %s", c.name, c.seed, describe(r))
		}
	}
}

func TestEasyCasesAreConclusive(t *testing.T) {
	testkit.Slow(t)
	const text = "graph: {kind: erdos-renyi, agents: 14, probability: 0.4, largest_component: true}\ntrials: 8\nobserver: {agents: 8}\n"
	for _, overrides := range [][]string{
		{"strategy=cta"},
		{"strategy=dgd"},
		{"strategy=push-sum", "weights=out-degree", "observer.taps=psi"},
		{"strategy=exact-diffusion"},
		{"strategy=gradient-tracking"},
		{"strategy=exact-diffusion", "observer={taps: psi, agents: all}", "graph.agents=7", "graph.probability=0.9"},
		{"strategy=gradient-tracking", "observer={taps: psi, agents: all}", "graph.agents=7", "graph.probability=0.9"},
		{"strategy.step_size=0.0005", "observer.taps=psi"},
		{"strategy=median", "graph.probability=0.6"},
		{"graph.directed=true", "strategy=push-sum", "weights=out-degree"},
		{"graph.directed=true", "strategy=push-sum", "weights=out-degree", "observer={taps: psi, agents: all}"},
		{"compression=quantise"},
		{"compression=quantise", "observer.taps=psi"},
		{"compression={kind: top-k, share: 0.4}"},
		{"faults=[{kind: straggler, count: 4}]"},
		{"faults=[{kind: straggler, count: 4}]", "observer={taps: psi, agents: all}"},
		{"faults=[{kind: delay, rounds: 3}]"},
	} {
		r := observeScenario(t, text, overrides...)
		if r.Verdict != estimate.Conclusive || r.FalseLinks.Value > 0 || r.MissedLinks.Value > r.TrueLinks.Value/4 {
			t.Errorf("%v: %s", overrides, describe(r))
		}
	}
}

func TestATapWithNextToNoNoiseMakesNoLink(t *testing.T) {
	for seed := range uint64(5) {
		n := newNetwork(seed, sparse(seed, 1, 0.9), 12, 4, true)
		n.taps.Taps, n.taps.Estimator = plan.TapsState, "innovation"
		// The first tap's step is a faint echo of a hidden agent's.
		n.disturb = func() {
			for i := range n.psi[0] {
				n.psi[0][i] = n.w[0][i] + 0.001*(n.psi[0][i]-n.w[0][i]+n.psi[20][i]-n.w[20][i])
			}
		}
		if r := n.observe(t, 1000); r.FalseLinks.Value > 0 {
			t.Errorf("seed %d: %s", seed, describe(r))
		}
	}
}

func TestAFaultAddedLaterWithdrawsAVerdictThatDependsOnIt(t *testing.T) {
	const text = "graph: {kind: ring, agents: 8}\ntrials: 4\n"
	for _, c := range []struct{ taps, fault, want string }{
		{"state", "{kind: loss, probability: 0.1}", estimate.Conclusive},
		{"state", "{kind: delay, rounds: 2, from_round: 1500}", estimate.Inconclusive},
		{"psi", "{kind: loss, probability: 0.1}", estimate.Inconclusive},
	} {
		observer := "observer={taps: " + c.taps + "}"
		told, err := makePlan(text, testkit.Files{}, observer)
		if err != nil {
			t.Fatal(err)
		}
		now, err := makePlan(text, testkit.Files{}, observer, "faults.0="+c.fault)
		if err != nil {
			t.Fatal(err)
		}
		r := observeScenario(t, text, observer).Result
		r.Reconsider(*told.Observer, told.CurrentObserver())
		if r.Verdict != estimate.Conclusive {
			t.Errorf("%s taps without a fault: %s", c.taps, r.Reason)
		}
		r.Reconsider(*told.Observer, now.CurrentObserver())
		if r.Verdict != c.want {
			t.Errorf("%s taps, %s: %s", c.taps, c.fault, r.Verdict)
		}
	}
}

func TestLatentOnTheSubspacePapersNetwork(t *testing.T) {
	const text = `
graph: {file: ../../coordinator/weights/testdata/geo50.edges}
subspace: {kind: laplacian, rank: 3}
weights: optimal
trials: 20
rounds: 3503
observer: {agents: 20, taps: psi, from_round: 1501}
`
	var o outcomes
	list, full := seeds(t, 1)
	if !full {
		testkit.Slow(t)
	}
	for _, seed := range list {
		p, err := makePlan(text, testkit.Files{}, fmt.Sprint("seed=", seed))
		if err != nil {
			t.Fatal(err)
		}
		tomograph, err := runAgents(p)
		if err != nil {
			t.Fatal(err)
		}
		began := time.Now()
		r := scorePlan(p, tomograph.Result())
		t.Logf("seed %d, in %.1f s: %s", seed, time.Since(began).Seconds(), describe(r))
		o.add(r)
		if interim := tomograph.Interim(); r.Estimator != "latent" || r.Samples != 200000 || interim.Estimator != "regression" {
			t.Errorf("seed %d: %s after %s, from %d samples", seed, r.Estimator, interim.Estimator, r.Samples)
		}
	}
	t.Log(&o)
	// The targets are for the mean of many seeds, and one seed may fall a little short.
	found, auc := 0.75, 0.95
	if full {
		found, auc = 0.85, 0.975
	}
	if o.falseLinks > 0 || o.missed > (1-found)*o.links || o.auc < auc {
		t.Fail()
	}
}

func TestSectionIVFromAQuarterOfThePapersSamples(t *testing.T) {
	const text = `
graph: {kind: erdos-renyi, agents: 100, probability: 0.8}
task: var
weights: {rule: metropolis, rho: 0.9}
trials: 100
rounds: 1353
observer: {agents: 20, taps: psi, from_round: 101}
`
	var o outcomes
	list, full := seeds(t, testkit.Size(1, 2))
	for _, seed := range list {
		r := observeScenario(t, text, fmt.Sprint("seed=", seed))
		o.add(r)
		if r.Samples != 125000 || r.Wrong.Value > 0.03 {
			t.Errorf("seed %d: %s", seed, describe(r))
		}
	}
	t.Log(&o)
	if o.wrong > 0 || full && 100*o.exact < 55*o.runs {
		t.Fail()
	}
}

func TestTheResolutionCoversAMissedLink(t *testing.T) {
	r := observeScenario(t, `
rounds: 1500
trials: 1
graph: {kind: ring, agents: 10}
observer: {agents: [0, 1, 2, 4, 6, 7], from_round: 300, taps: psi}
faults: [{kind: byzantine, agents: [3], scale: 0.5}]
seed: 1
`)
	if r.MissedLinks.Value == 0 || r.Resolution < 1.0/3 {
		t.Error(describe(r))
	}
}
