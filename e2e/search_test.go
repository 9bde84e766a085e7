package e2e

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/psimesh/psimesh/internal/testkit"
)

type searchAnswer struct {
	Setting, Verdict, Fails string
	Threshold, Confidence   float64
	Interval                [2]float64
}

func (w *workspace) search(scenario string, args ...string) []searchAnswer {
	w.t.Helper()
	w.write("searched.yaml", scenario)
	var found struct{ Answers []searchAnswer }
	p := w.start(append([]string{"search", "searched.yaml", "--json", inMemory}, args...)...).exits(0)
	testkit.NoError(w.t, json.Unmarshal([]byte(p.stdout.String()), &found))
	return found.Answers
}

func TestSearchFindsTheStepSizeThatTheoryGives(t *testing.T) {
	t.Parallel()
	const alone = `
graph: {kind: ring, agents: 4}
weights: identity
task: {kind: lms, dim: 3, noise_variance: 0.1, regressor_variance: 1}
rounds: 1000
trials: 16
expect: {msd_db: {max: -20}}
`
	// Alone, an agent's error is μσ²M/(2 − μ(M + 2)) for white Gaussian regressors.
	const bound = 0.01
	want := 2 * bound / (0.1*3 + bound*(3+2))
	w := newWorkspace(t)
	a := w.search(alone, "--key", "strategy.step_size", "--between", "0.02,0.1")[0]
	t.Logf("%+v, and theory has %v", a, want)
	if a.Verdict != "found" || a.Fails != "above" || math.Abs(a.Threshold/want-1) > 0.05 || a.Interval[0] > want || a.Interval[1] < want || a.Confidence < 0.95 {
		t.Error("the search disagrees with theory")
	}
	// Too small a step has not converged by the end.
	if a := w.search(alone, "--key", "strategy.step_size", "--between", "0.0001,0.3", "--repeats", "1")[0]; a.Verdict != "not-monotone" {
		t.Errorf("over a range with two thresholds: %+v", a)
	}
}

func TestSearchTakesWholeNumbersFaultsByNameAndCases(t *testing.T) {
	t.Parallel()
	const outage = `
graph: {kind: ring, agents: 6}
rounds: 60
faults: [{kind: crash, name: outage, agents: [1], for: 1}]
expect: {faults.outage.agent_rounds_out: {max: 24}}
cases: {one: , two: {faults.outage.agents: [1, 4]}, none: {expect.faults.outage.agent_rounds_out.max: 99}}
`
	w := newWorkspace(t)
	got := w.search(outage, "--key", "faults.outage.for", "--between", "1,50", "--repeats", "2", "--out", "kept")
	if len(got) != 3 || got[0].Threshold != 25 || got[1].Threshold != 13 || got[1].Confidence != 0.5 || got[2].Verdict != "always-holds" {
		t.Errorf("got %+v", got)
	}
	w.start("replay", "kept/run-001").exits(0)
	w.start("search", "searched.yaml", "--key", "faults.outge.for", "--between", "1,2").exits(2).says(`did you mean "outage"`)
	w.start("search", "searched.yaml", "--key", "trials", "--between", "0,2").exits(2).says("must be at least 1")
}
