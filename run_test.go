package psimesh_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/psimesh/psimesh"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/agent/strategy"
	"github.com/psimesh/psimesh/proto/section"
)

func TestRunsSideBySideAgreeAndLeaveNoTrace(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("TMPDIR", dir)
	printed, err := os.Create(filepath.Join(t.TempDir(), "printed"))
	if err != nil {
		t.Fatal(err)
	}
	defer func(stdout, stderr *os.File) { os.Stdout, os.Stderr = stdout, stderr }(os.Stdout, os.Stderr)
	os.Stdout, os.Stderr = printed, printed

	scenarios := []*psimesh.Scenario{parse(t, ring), parse(t, ring, "seed=2")}
	digests := make([]string, 8)
	var runs errgroup.Group
	for i := range digests {
		runs.Go(func() error {
			r, err := psimesh.Run(t.Context(), scenarios[i%2], psimesh.Options{Transport: []string{"nats", "memory"}[i/4]})
			if err == nil {
				digests[i] = r.Summary.Digest + r.Folder
			}
			return err
		})
	}
	if err := runs.Wait(); err != nil {
		t.Fatal(err)
	}
	for i, digest := range digests {
		if digest != digests[i%2] || digest == digests[1-i%2] {
			t.Errorf("the digests do not follow the seeds: %q", digests)
		}
	}
	left, _ := os.ReadDir(dir)
	text, _ := os.ReadFile(printed.Name())
	if len(left) > 0 || len(text) > 0 {
		t.Errorf("the runs left %v, and printed %q", left, text)
	}
}

// The last point of the curve is the error of the estimates, whose optimum is the mean of the rows.
func TestEstimatesAndCurveAreThoseOfTheRun(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("rows.csv", []byte("node,x,y\n0,1,1\n1,1,2\n2,1,6\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	s := parse(t, "{graph: {kind: path, agents: 3}, rounds: 30, task: {kind: least-squares, data: {file: rows.csv, label: y, agent_column: node}, intercept: false, scaling: none}}")
	r, err := psimesh.Run(t.Context(), s, psimesh.Options{Transport: "memory"})
	if err != nil {
		t.Fatal(err)
	}
	msd := 0.0
	for _, trials := range r.Estimates {
		msd += (trials[0][0] - 3) * (trials[0][0] - 3) / 3
	}
	if last := r.Curve[len(r.Curve)-1]; last.Round != 30 || math.Abs(last.MSD-msd) > 1e-9 || fmt.Sprint(r.Agents) != "[0 1 2]" {
		t.Errorf("the curve ends at %+v, and the agents %v have the error %v", last, r.Agents, msd)
	}
}

// cancelAt ends a context once the log has said something.
type cancelAt struct {
	phrase string
	cancel func()
}

func (c cancelAt) Write(lines []byte) (int, error) {
	if bytes.Contains(lines, []byte(c.phrase)) {
		c.cancel()
	}
	return len(lines), nil
}

func TestACancelledRunIsResumed(t *testing.T) {
	s := parse(t, ring, "pace=5ms", "faults=[{kind: loss, probability: 0.1, from_round: 5}]")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	dir := t.TempDir()
	r, err := psimesh.Run(ctx, s, psimesh.Options{Out: dir, Log: cancelAt{"loss starts", cancel}})
	if !errors.Is(err, context.Canceled) || r.Summary.Status != "interrupted" || r.Folder != dir {
		t.Fatalf("%v, with the result %+v", err, r)
	}
	resumed, err := psimesh.Resume(t.Context(), dir, psimesh.Options{})
	if err != nil {
		t.Fatal(err)
	}
	s, _ = s.With("pace=")
	whole, err := psimesh.Run(t.Context(), s, psimesh.Options{})
	if err != nil || whole.Summary.Digest != resumed.Summary.Digest {
		t.Errorf("the digests differ, or %v", err)
	}
}

func TestErrorsSayWhatWentWrong(t *testing.T) {
	for assignment, want := range map[string]error{"strategy.step_size=5": psimesh.ErrDiverged, "expect={msd_db: {max: -99}}": psimesh.ErrUnmet} {
		if r, err := psimesh.Run(t.Context(), parse(t, ring, assignment), psimesh.Options{}); !errors.Is(err, want) || r == nil {
			t.Errorf("%s gives %v, and the result %v", assignment, err, r)
		}
	}
	for assignment, want := range map[string]string{
		"strategy.stepsize=1": "step_size", "repeats=2": "call Compare", "task={kind: exec, command: [mine], dim: 1}": "--allow-exec",
	} {
		if r, err := psimesh.Run(t.Context(), parse(t, ring, assignment), psimesh.Options{}); r != nil || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gives %v, and the result %v", assignment, err, r)
		}
	}
}

func TestExtensionsBelongToOneCall(t *testing.T) {
	s := parse(t, ring, "strategy=mine", "repeats=2")
	options := psimesh.Options{Out: t.TempDir(), Transport: "memory"}
	options.Extensions.Strategies = section.Table[learn.Strategy]{{Name: "mine", New: func() learn.Strategy { return &strategy.ATC{Options: learn.DefaultOptions()} }}}
	c, err := psimesh.Compare(t.Context(), s, options)
	if err != nil || len(c.Runs) != 2 {
		t.Fatal(c, err)
	}
	if r, err := psimesh.Replay(t.Context(), c.Folder, psimesh.Options{Extensions: options.Extensions}); err != nil || !r.Comparison.Runs[1].Summary.Replay.Matches {
		t.Errorf("the replay gives %+v, %v", r, err)
	}
	if _, err := psimesh.Compare(t.Context(), s, psimesh.Options{}); !strings.Contains(fmt.Sprint(err), `unknown kind "mine"`) {
		t.Errorf("another call gives %v", err)
	}
}

func TestARunThatEndsEarlyReportsTheOptimumOfItsLastRound(t *testing.T) {
	const text = "{graph: {kind: ring, agents: 6}, rounds: 10, task: {target: smooth}, strategy: {step_size: 1e30}, faults: [{kind: crash, agents: [1], from_round: 4}]}"
	r, err := psimesh.Run(t.Context(), parse(t, text), psimesh.Options{Transport: "memory"})
	if !errors.Is(err, psimesh.ErrDiverged) || r.Summary.Rounds >= 4 {
		t.Fatalf("want a run that diverges before the crash; got %v", err)
	}
	if r.Summary.Faults.OptimumMoved {
		t.Error("a crash that never came has moved the optimum")
	}
}
