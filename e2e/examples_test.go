package e2e

import (
	"encoding/json"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/examples"
	"github.com/psimesh/psimesh/internal/testkit"
)

func TestEveryBundledExamplePassesCheck(t *testing.T) {
	t.Parallel()
	for _, name := range examples.Names() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorkspace(t)
			w.start("init", name, "--out", "mine.yaml").exits(0)
			w.start("check", "mine.yaml").exits(0)
		})
	}
}

func TestRankThreeWinsFigureOne(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("five runs of 200 trials")
	}
	w := newWorkspace(t)
	c := w.start("run", "subspace-smoothness", "--json", inMemory).exits(0).compared()
	if !strings.Contains(w.read("runs", "latest", "plots", "smoothness.svg"), "no cooperation") {
		t.Error("the figure lacks a curve")
	}
	best := c.Runs[2]
	if len(c.Runs) != 5 || best.Case != "rank 3" {
		t.Fatalf("%d runs, the third of them %s", len(c.Runs), best.Case)
	}
	for _, r := range c.Runs {
		got, theory := *r.Summary.MSDTarget, *r.Summary.Theory.MSDTarget
		if r.Case != best.Case && got < *best.Summary.MSDTarget+1 || math.Abs(got-theory) > 0.3 {
			t.Errorf("%s: %.2f dB; theory %.2f, rank 3 %.2f", r.Case, got, theory, *best.Summary.MSDTarget)
		}
	}
}

func TestDemoSettlesFindsEveryLinkAndLeavesItsFolder(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	s := w.start("run", "--json").exits(0).summary()
	if s.Status != result.Completed || !*s.Settled || s.Tomography.Verdict != "conclusive" {
		t.Errorf("status %s, settled %v, tomography %s", s.Status, *s.Settled, s.Tomography.Verdict)
	}
	wantEveryLink(t, s.Tomography)
	for _, name := range []string{
		"scenario.yaml", "summary.json", "curves.csv", "estimates.csv", "plan/weights.mtx", "plan/agents.csv",
		"links.csv", "events.jsonl", "logs.jsonl",
	} {
		if _, err := os.Stat(w.path("runs", "latest", name)); err != nil {
			t.Error(err)
		}
	}
	for _, role := range []string{"agent", "coordinator", "observer", "broker"} {
		if !strings.Contains(w.read("runs", "latest", "logs.jsonl"), `"role":"`+role+`"`) {
			t.Errorf("no log line of the %s", role)
		}
	}
}

func TestTheBundledStrategyExamplesShowWhatTheySay(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("twenty runs")
	}
	type lead struct {
		better, worse string
		dB            float64
	}
	for example, leads := range map[string][]lead{
		"strategies-rivals":       {{"exact-diffusion", "atc", 15}, {"gradient-tracking", "dgd", 15}},
		"models-exact-under-loss": {{"admm", "atc", 100}, {"admm", "extra", 100}, {"admm", "gradient-tracking", 100}},
		"strategies-byzantine":    {{"trimmed-mean", "diffusion", 10}, {"median", "diffusion", 10}, {"no-liars", "no-cooperation", 10}},
		"strategies-compression":  {{"4-bits", "full-precision", -1}, {"1-bit", "full-precision", -4}, {"top-10-percent", "full-precision", -4}},
	} {
		w := newWorkspace(t)
		comparison := w.start("run", example, "--out", "out", inMemory, "--json").exits(0).compared()
		if example == "strategies-compression" && !strings.Contains(w.read("out", "plots", "error-against-bytes.svg"), "4-bits") {
			t.Error("the figure of error against bytes lacks a case")
		}
		msd := map[string]*float64{}
		for _, run := range comparison.Runs {
			msd[run.Case] = run.Summary.MSD
		}
		for _, l := range leads {
			if got := *msd[l.worse] - *msd[l.better]; !(got > l.dB) {
				t.Errorf("%s: %s leads %s by %.1f dB, want more than %v", example, l.better, l.worse, got, l.dB)
			}
		}
	}
}

func TestRegionsSlowDevicesARestartAndAFlappingLinkTakeFewLines(t *testing.T) {
	t.Parallel()
	if text, _ := examples.Text("time-regions"); strings.Count(text, "\n") >= 25 {
		t.Errorf("the example has %d lines", strings.Count(text, "\n"))
	}
	w := newWorkspace(t)
	w.start("check", "time-regions").exits(0).says("takes 116 ms", "the link between")
	s := w.start("run", "time-regions", "--out", "out", "--json").exits(0).summary()
	rows := w.table("out", "curves.csv")
	// Each window opens with the first round that begins at its time or later.
	opened := map[string]float64{}
	for line := range strings.Lines(w.read("out", "events.jsonl")) {
		var event schedule.Event
		testkit.NoError(t, json.Unmarshal([]byte(line), &event))
		if event.Kind != schedule.EventStart {
			continue
		}
		want := map[string]float64{"restart": 25 + 2*opened["restart"], "flap": 5 + 10*opened["flap"]}[event.Fault]
		if begins, before := rows[event.Round-2].number("seconds"), rows[event.Round-3].number("seconds"); begins < want || before >= want {
			t.Errorf("%s begins at %v s, want %v", event.Message, begins, want)
		}
		opened[event.Fault]++
	}
	if opened["restart"] != 8 || opened["flap"] != 6 || math.Abs(s.SimulatedSeconds-60) > 0.2 || !s.Goal.Reached {
		t.Errorf("%v windows opened in %v s, and the goal is %+v", opened, s.SimulatedSeconds, s.Goal)
	}
}

func TestAsynchronousAgentsReachTheGoalSoonerBesideASlowOne(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	runs := w.start("run", "time-slow-agent", "--json", inMemory).exits(0).compared().Runs
	for _, r := range runs[1:] {
		if got, synchronous := r.Summary.Goal.Seconds, runs[0].Summary.Goal.Seconds; got == 0 || synchronous < 5*got {
			t.Errorf("%s takes %v s, and atc %v", r.Case, got, synchronous)
		}
	}
	// The smallest step ends lowest in the long run, and the largest never gets there.
	w.start("run", "time-slow-agent", "--case", "atc", "--sweep", "strategy.step_size=0.02,0.05,0.3", "--set", "best=strategy.step_size",
		"--set", "goal.msd_db=-22", "--set", "expect.goal.seconds.max=10", inMemory).exits(0).says("atc   0.05", "the best goal.seconds")
}
