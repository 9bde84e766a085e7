package exec

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/testkit"
	"github.com/psimesh/psimesh/proto/section"
)

func newTask(t *testing.T, command ...string) *task {
	x := Task(true).New().(*task)
	x.Command, x.Dim = command, 2
	testkit.Must(x.Load(testkit.Files{}))
	t.Cleanup(func() { _ = x.Close() })
	return x
}

func gradient(x *task, s learn.Step, w ...float64) ([]float64, error) {
	s.Lanes = len(w) / 2
	out := learn.NewMat(2, s.Lanes)
	return out.V, (&cost{task: x}).Gradient(&s, learn.Mat{Dim: 2, Lanes: s.Lanes, V: w}, out)
}

func TestNumbersCrossUnchanged(t *testing.T) {
	w := []float64{0.1, 1.0 / 3, -5e-324, math.MaxFloat64, math.Inf(1), math.Inf(-1)}
	if got := testkit.Must(gradient(newTask(t, playing("echo")...), learn.Step{}, w...)); !slices.Equal(got, w) {
		t.Errorf("got %v, want %v", got, w)
	}
	got := testkit.Must(gradient(newTask(t, playing("say", `{"gradient": [NaN, -Infinity]}`)...), learn.Step{}, 0, 0))
	if !math.IsNaN(got[0]) || !math.IsInf(got[1], -1) {
		t.Errorf("got %v, want NaN and -Inf", got)
	}
}

func TestSeedsFollowFromThePlaceAlone(t *testing.T) {
	x, seen := newTask(t, playing("seed")...), map[float64]bool{}
	for range 2 {
		for _, s := range []learn.Step{{}, {Seed: 1}, {Agent: 1}, {Round: 1}, {Draw: 1}} {
			trials := testkit.Must(gradient(x, s, 0, 0, 0, 0))
			seen[trials[0]], seen[trials[1]] = true, true
		}
	}
	if len(seen) != 10 {
		t.Errorf("5 places with 2 trials had %d seeds", len(seen))
	}
}

func TestWaitingAgentsShareABatchAndGetTheirOwnAnswers(t *testing.T) {
	x := newTask(t, playing("seed")...)
	together := make([][]float64, 50)
	for shared, deadline := false, time.Now().Add(time.Minute); !shared; {
		if time.Now().After(deadline) {
			t.Fatal("no two agents ever shared a batch")
		}
		var agents sync.WaitGroup
		for k := range together {
			agents.Go(func() { together[k] = testkit.Must(gradient(x, learn.Step{Agent: k}, 0, 0)) })
		}
		agents.Wait()
		shared = slices.ContainsFunc(together, func(answer []float64) bool { return answer[1] > 1 })
	}
	for k, got := range together {
		if alone := testkit.Must(gradient(x, learn.Step{Agent: k}, 0, 0)); alone[0] != got[0] || alone[1] != 1 {
			t.Errorf("agent %d got %v in a batch and %v alone", k, got, alone)
		}
	}
}

func TestABrokenProgramIsExplained(t *testing.T) {
	const good = `[{"gradient": [1, 2]}]`
	for _, c := range []struct{ command, want []string }{
		{playing("crash"), []string{"exit status 7", "the last words"}},
		{playing("hang"), []string{"no answer in 50ms", "flush"}},
		{playing("flood"), []string{"no newline", "xxx"}},
		{playing("print", "hello\n"), []string{`"hello"`, "not a JSON list", "a warning"}},
		{playing("print", "[]\n"), []string{"0 answers to 1 requests"}},
		{playing("print", good+"\n"+good+"\n"), []string{"after its answer"}},
		{playing("say", `{"gradient": [1]}`), []string{`want 2 numbers in "gradient", not 1`}},
		{playing("say", `{"grad": [1, 2]}`), []string{`want 2 numbers in "gradient", not 0`}},
		{playing("say", `[1, 2]`), []string{"want an object"}},
		{[]string{"no-such-program; true"}, []string{"did not start", "not found"}},
	} {
		t.Run(c.want[0], func(t *testing.T) {
			t.Parallel()
			x := newTask(t, c.command...)
			if slices.Contains(c.command, "hang") {
				x.Timeout = section.Duration(50 * time.Millisecond)
			}
			for range 2 { // later calls get the same error
				_, err := gradient(x, learn.Step{}, 0, 0)
				if err == nil {
					t.Fatal("no error")
				}
				for _, want := range c.want {
					if text := err.Error(); !strings.Contains(text, want) || len(text) > 2*stderrBytes || strings.Contains(text, "\x1b") {
						t.Errorf("want %q in a short, plain error; got %q", want, text)
					}
				}
			}
		})
	}
}

func TestNothingRunsUnlessAllowed(t *testing.T) {
	keys := section.Packed{Kind: "exec", JSON: []byte(`{"command": ["no-such-program"]}`)}
	x := testkit.Must(section.Table[learn.Task]{Task(false)}.Unpack(keys))
	y := testkit.Must(section.Table[learn.Strategy]{Strategy(false)}.Unpack(keys))
	var errs [4]error
	_, errs[0] = x.Split(learn.Setting{Names: []string{"a"}})
	_, errs[1] = x.Cost(learn.Shard{})
	_, errs[2] = section.Choice[learn.Strategy]{Value: y}.Pack(testkit.Files{})
	_, errs[3] = y.Learner(learn.Agent{})
	for i, err := range errs {
		if err == nil || !strings.Contains(err.Error(), "--allow-exec") {
			t.Errorf("call %d: %v", i, err)
		}
	}
}

func TestSectionsThatCannotWorkAreRefused(t *testing.T) {
	files := testkit.Files{"mine.py": "pass", "venv/python": "ELF"}
	find := func(word string) (section.File, bool) { return section.File(word), files[section.File(word)] != "" }
	for key, p := range map[string]*Program{
		"command": {Command: []string{"venv/python"}},
		"script":  {Script: "missing.py"},
		"files":   {Script: "mine.py", Files: []section.File{"other/mine.py"}},
	} {
		p.allowed, p.Timeout = true, defaultTimeout
		err := cmp.Or(p.Locate(find), p.Validate())
		if err == nil {
			_, err = p.Load(files)
		}
		if blamed, ok := errors.AsType[*section.Error](err); !ok || blamed.Key != key {
			t.Errorf("want an error at %s, got %v", key, err)
		}
	}
}

func TestASampledGradientGivesNoOptimum(t *testing.T) {
	for role, want := range map[string]bool{"echo": true, "seed": false} {
		x := newTask(t, playing(role)...)
		problem := testkit.Must(x.Split(learn.Setting{Names: []string{"a", "b"}}))
		if _, got := testkit.Must(x.Cost(problem.Shards[1])).(learn.Expecter); got != want || got == (len(problem.Notes) > 0) {
			t.Errorf("%s: knows its true gradient: %v; notes: %q", role, got, problem.Notes)
		}
	}
}
