package psimesh_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/psimesh/psimesh"
	"github.com/psimesh/psimesh/agent"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/internal/curve"
	"github.com/psimesh/psimesh/internal/testkit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const ring = "{graph: {kind: ring, agents: 6}, rounds: 200, trials: 2}"

func parse(t *testing.T, text string, assignments ...string) *psimesh.Scenario {
	t.Helper()
	s, err := psimesh.Parse(text)
	if err == nil {
		s, err = s.With(assignments...)
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func runInMemory(t *testing.T, text string, assignments ...string) *psimesh.Result {
	t.Helper()
	r, err := psimesh.Run(t.Context(), parse(t, text, assignments...), psimesh.Options{Transport: "memory"})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// roundMillis is the mean length of a round in the second half of a run.
func roundMillis(r *psimesh.Result) float64 {
	middle, last := r.Curve[len(r.Curve)/2-1], r.Curve[len(r.Curve)-1]
	return 1000 * (last.Seconds - middle.Seconds) / float64(last.Round-middle.Round)
}

// secondsTo returns when the error first falls to a level.
func secondsTo(t *testing.T, r *psimesh.Result, db float64) float64 {
	t.Helper()
	for _, p := range r.Curve {
		if curve.Decibels(p.MSD) <= db {
			return p.Seconds
		}
	}
	t.Fatalf("the error never fell to %g dB", db)
	return 0
}

func predictRound(t *testing.T, text string, assignments ...string) *planner.RoundTime {
	t.Helper()
	d, err := scenario.Read(strings.NewReader(text), "test")
	testkit.NoError(t, err)
	for _, assignment := range assignments {
		testkit.NoError(t, d.Set("test", assignment))
	}
	s, err := d.Decode(agent.AllKinds(agent.Kinds{}, false))
	testkit.NoError(t, err)
	p, err := planner.Make(t.Context(), s, planner.Options{Files: scenario.Disk{}})
	testkit.NoError(t, err)
	defer p.Close()
	predicted, err := p.PredictRoundTime()
	testkit.NoError(t, err)
	return predicted
}

// runUnlessRefused returns nil for a scenario that is bad input.
func runUnlessRefused(t *testing.T, path string, assignments ...string) *psimesh.Result {
	t.Helper()
	s, err := psimesh.Load(path)
	if err == nil {
		s, err = s.With(assignments...)
	}
	if err != nil {
		t.Fatal(err)
	}
	r, err := psimesh.Run(t.Context(), s, psimesh.Options{Transport: "memory"})
	if errors.Is(err, psimesh.ErrFailed) {
		text, _ := os.ReadFile(path) // only to be shown
		t.Fatalf("%v, with %q\n%s", err, assignments, text)
	}
	return r
}
