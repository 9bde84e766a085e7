package psimesh_test

import (
	"math"
	"testing"
)

// A drift moves the data with the target, so once the agents have followed it they score as if it had never been.
func TestADriftThatWasFollowedLeavesTheEvaluationAsItWas(t *testing.T) {
	const fit = `{rounds: 1500, trials: 2, graph: {kind: ring, agents: 8}, strategy: {step_size: 0.5},
		task: {kind: logistic, ridge: 0.1, data: {generate: {rows: 200, features: 4, classes: 2}, held_out: 0.2}}}`
	want := runInMemory(t, fit).Summary.Evaluation
	if len(want) != 5 {
		t.Fatalf("the evaluation is %v", want)
	}
	for _, groups := range []string{"trial_groups=1", "trial_groups=2"} {
		got := runInMemory(t, fit, "trials=16", groups, "faults=[{kind: drift, jump: 10, from_round: 100}]").Summary.Evaluation
		for name, value := range want {
			if !(math.Abs(got[name]-value) < 1e-9) {
				t.Errorf("with %s, %s is %v after the drift, and %v without", groups, name, got[name], value)
			}
		}
	}
}
