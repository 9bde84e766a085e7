package psimesh_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/psimesh/psimesh"
	"github.com/psimesh/psimesh/internal/testkit/scenarios"
)

// Groups draw the numbers that their trials would get together, so only sums over trials may round otherwise.
func TestGroupsOfTrialsChangeNoEstimate(t *testing.T) {
	compared := 0
	for seed := range uint64(40) {
		drawn := scenarios.Draw(seed)
		path, err := drawn.Write(t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		keys := []string{"trials=27", "rounds=300"}
		if seed%4 == 0 {
			keys = append(keys, "observer={agents: 3, taps: state}")
		}
		together := runUnlessRefused(t, path, append(keys, "trial_groups=1")...)
		if together == nil {
			continue
		}
		if grouped := runUnlessRefused(t, path, append(keys, fmt.Sprint("trial_groups=", 2+seed%2))...); grouped != nil {
			compared++
			if err := sameButForRounding(together, grouped); err != nil {
				t.Errorf("seed %d: %v\n%s", seed, err, drawn.YAML)
			}
		}
	}
	if compared < 20 {
		t.Errorf("only %d scenarios ran", compared)
	}
}

func TestGroupsOfTrialsChangeNoEstimateOfOtherKinds(t *testing.T) {
	for _, keys := range []string{
		"strategy.start=random", "strategy.kind=fedavg; strategy.clients=0.5; graph={kind: star, agents: 6}", "graph.peers=1", "strategy.kind=admm",
		"strategy.kind=krum; graph={kind: complete, agents: 6}", "compression=qsgd", "task=var", "task=average",
		"network={latency: 5ms, jitter: 2ms, bandwidth: 1Mbit/s}", "network={latency: 5ms, jitter: 2ms}; deadline=5ms",
		"faults=[{kind: loss, probability: 0.3, burst: 4}, {kind: delay, rounds: [0, 3]}, {kind: privacy, variance: 0.01, distribution: laplace}]",
		"faults=[{kind: noise, variance: 0.01}, {kind: byzantine, count: 1, attack: noise}, {kind: drift, wander: 0.01}, {kind: straggler, count: 2}]",
	} {
		assignments := append(strings.Split(keys, "; "), "trials=19")
		if err := sameButForRounding(runInMemory(t, ring, assignments...), runInMemory(t, ring, append(assignments, "trial_groups=2")...)); err != nil {
			t.Errorf("%s: %v", keys, err)
		}
	}
}

func sameButForRounding(together, grouped *psimesh.Result) error {
	if fmt.Sprint(together.Estimates) != fmt.Sprint(grouped.Estimates) {
		return errors.New("the estimates differ")
	}
	if together.Summary.Digest == grouped.Summary.Digest {
		return errors.New("the trials were not in groups")
	}
	if len(together.Curve) != len(grouped.Curve) {
		return errors.New("the curves differ in length")
	}
	for i, p := range together.Curve {
		q := grouped.Curve[i]
		same := near(p.MSD, q.MSD) && near(p.MSDTarget, q.MSDTarget) && p.Seconds == q.Seconds && len(p.Scores) == len(q.Scores)
		for name, value := range p.Scores {
			same = same && near(value, q.Scores[name])
		}
		if !same {
			return fmt.Errorf("the curve has %+v for %+v", q, p)
		}
	}
	var summaries [2]any
	for i, r := range []*psimesh.Result{together, grouped} {
		s := *r.Summary
		s.Digest, s.RoundsPerSecond, s.Messages.Bytes = "", 0, 0
		data, _ := json.Marshal(s)
		if err := json.Unmarshal(data, &summaries[i]); err != nil {
			return err
		}
	}
	return nearInJSON("summary", summaries[0], summaries[1])
}

func near(a, b float64) bool {
	return a == b || math.IsNaN(a) && math.IsNaN(b) || math.Abs(a-b) <= 1e-9*math.Abs(a)+1e-25
}

func nearInJSON(path string, a, b any) (err error) {
	switch a := a.(type) {
	case map[string]any:
		others, _ := b.(map[string]any)
		for key, value := range a {
			err = errors.Join(err, nearInJSON(path+"."+key, value, others[key]))
		}
		return err
	case []any:
		if others, _ := b.([]any); len(others) == len(a) {
			for i, value := range a {
				err = errors.Join(err, nearInJSON(fmt.Sprint(path, ".", i), value, others[i]))
			}
			return err
		}
	case float64:
		if other, ok := b.(float64); ok && near(a, other) {
			return nil
		}
	}
	if reflect.DeepEqual(a, b) {
		return nil
	}
	return fmt.Errorf("%s is %v for %v", path, b, a)
}

func TestLateFramesOnASequenceKeepTheTrialsTogether(t *testing.T) {
	s := parse(t, ring, "trials=16", "trial_groups=2", "graph.peers=1", "faults=[{kind: delay, rounds: [1, 2]}]")
	if _, err := psimesh.Run(t.Context(), s, psimesh.Options{}); !strings.Contains(fmt.Sprint(err), "cannot be in groups") {
		t.Errorf("got %v, want a refusal", err)
	}
}
