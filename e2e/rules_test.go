package e2e

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/internal/testkit"
)

// The expected errors come from NumPy.
func TestCombinationRulesGiveTheKnownErrors(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	if testing.Short() {
		t.Skip("eleven long runs")
	}
	const ring = "rounds: 4000\ntrials: 64\ngraph: {kind: ring, agents: 20, reach: 2}\ngroups: {noisy: [0, 4, 8, 12, 16], plus: [0..9]}\n"
	const uneven = ring + "task: {regressor_variance: 1, noise_variance: {noisy: 1, default: 0.01}}\n"
	const split = ring + "task: {regressor_variance: 1, noise_variance: 0.1, target: {values: {plus: 1, default: -1}}}\n"
	const wave = "rounds: 4000\ntrials: 200\ngraph: {kind: ring, agents: 20}\n" +
		"task: {dim: 1, regressor_variance: 1, noise_variance: 1, target: {kind: file, file: wave.csv}}\n"
	w := newWorkspace(t)
	var targets strings.Builder
	for k := range 20 {
		fmt.Fprintln(&targets, 0.3*math.Cos(2*math.Pi*float64(k)/20))
	}
	w.write("wave.csv", targets.String())
	for i, c := range []struct {
		scenario, weights string
		dB                float64
	}{
		{uneven, "identity", -21.76}, {uneven, "metropolis", -34.09}, {uneven, "hastings", -45.59},
		{uneven, "relative-variance", -46.77}, {uneven, "adaptive", -46.1},
		{split, "adaptive", -35.7}, {split, "identity", -25.9}, {split, "metropolis", 6.4},
		{wave, "{rule: smooth, eta: 0}", -22.94}, {wave, "{rule: smooth, eta: 1}", -25.88}, {wave, "{rule: smooth, eta: 10}", -19.26},
	} {
		s := w.run(fmt.Sprint("case", i), c.scenario+"weights: "+c.weights, inMemory)
		within(t, c.weights, *s.MSDTarget, c.dB, 0.3)
		if c.weights != "adaptive" {
			within(t, c.weights+" by theory", *s.Theory.MSDTarget, c.dB, 0.3)
		}
	}
}

// Each agent has one row, x = 1 and y = its target, so that gradients are exact and optima are means.
func TestErrorsAreMeasuredFromThePointThatTheNetworkSeeks(t *testing.T) {
	t.Parallel()
	const base = "rounds: 4096\ngraph: {file: g.edges}\nstrategy: {step_size: 0.002}\n" +
		"task: {kind: least-squares, data: {file: d.csv, agent_column: agent}}\n"
	w := newWorkspace(t)
	w.write("g.edges", "a b\na c\na d\nc d\n")
	w.write("d.csv", "agent,x,y\na,1,8\nb,1,0\nc,1,4\nd,1,0\n")
	w.write("A.csv", "0.5,0,0.5,0\n0.5,0.5,0,0\n0,0,0.5,0.5\n0.5,0,0,0.5\n") // a cycle that b only listens to
	for name, c := range map[string]struct {
		keys  []string
		point float64
		noted bool
	}{
		"metropolis":     {nil, 3, false},
		"uniform":        {[]string{"weights=uniform"}, (4*8 + 3*4) / 12.0, true},
		"file":           {[]string{"weights={file: A.csv}"}, 4, true},
		"step sizes":     {[]string{"strategy.step_size={a: 0.004, default: 0.002}"}, (2*8 + 4) / 5.0, true},
		"exact steps":    {[]string{"strategy={kind: exact-diffusion, step_size: {a: 0.04, default: 0.02}}"}, (2*8 + 4) / 5.0, true},
		"tracking steps": {[]string{"strategy={kind: gradient-tracking, step_size: {a: 0.04, default: 0.02}}"}, 3, false},
		"crash":          {[]string{"weights=uniform", "faults=[{kind: crash, agents: [b]}]"}, (4*8 + 3*4) / 10.0, true},
		"redesign":       {[]string{"weights=uniform", "faults=[{kind: crash, agents: [d]}]", "coping.repair=redesign"}, (3*8 + 2*4) / 7.0, true},
		"cut":            {[]string{"weights=uniform", "faults=[{kind: cut, links: [[c, d]]}]", "coping.repair=redesign"}, (4*8 + 2*4) / 10.0, true},
		"sequence":       {[]string{"weights=uniform", "faults=[{kind: time-varying, turns: 2}]"}, (4*8 + 3*4) / 12.0, true},
		"l1":             {[]string{"task.l1=1", "strategy={kind: exact-diffusion, step_size: 0.1}"}, 2, false},
		"l1 at zero":     {[]string{"task.l1=3.5", "strategy={kind: gradient-tracking, step_size: 0.1}"}, 0, false},
	} {
		flags := []string{inMemory}
		for _, key := range c.keys {
			flags = append(flags, "--set", key)
		}
		s := w.run(name, base, flags...)
		got, noted := w.table(name, "estimates.csv")[0].number("w0"), strings.Contains(strings.Join(s.Notes, " "), "not the plain optimum")
		if math.Abs(got-c.point) > 0.04 || *s.MSD > -28 || noted != c.noted || strings.HasPrefix(name, "l1") && *s.MSD > -200 {
			t.Errorf("%s: agent a ends at %.4f, want %.4f; the error is %.1f dB, and the notes are %q", name, got, c.point, *s.MSD, s.Notes)
		}
	}
}

func TestTheSmoothRuleSeeksItsRegularisedOptimumOnWhatIsLeftOfTheGraph(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("d.csv", "agent,x,y\n0,1,3\n1,1,0\n2,1,0\n")
	const base = "rounds: 3000\ngraph: {kind: complete, agents: 3}\nweights: {rule: smooth, eta: 1}\n" +
		"strategy: {kind: dgd, step_size: {0: 0.02, default: 0.01}}\ntask: {kind: least-squares, data: {file: d.csv, agent_column: agent}}\n"
	// These solve (I + L)w = y, which dgd reaches exactly.
	for faults, want := range map[string]float64{"": 1.5, "{kind: crash, agents: [2]}": 2, "{kind: cut, links: [[0, 2]]}": 15.0 / 8} {
		out := fmt.Sprint("to", want)
		s := w.run(out, base+"faults: ["+faults+"]", inMemory)
		if got := w.table(out, "estimates.csv")[0].number("w0"); math.Abs(got-want) > 1e-9 || *s.MSD > -180 {
			t.Errorf("under %q agent 0 ends at %v, want %v, with an error of %.0f dB", faults, got, want, *s.MSD)
		}
	}
}

func TestThePredictedCurveFollowsTheMeanOf500Trials(t *testing.T) {
	t.Parallel()
	const small = "trials: 500\nrounds: 400\ngraph: {kind: geometric, agents: 12, radius: 0.6}\n"
	for name, keys := range map[string]string{
		"atc":        "task: {target: smooth}\nsubspace: {kind: laplacian, rank: 2}\nstrategy: {step_size: 0.05}",
		"cta":        "task: {regressor_correlation: 0.7}\nweights: uniform\nstrategy: {kind: cta, step_size: [0.02, 0.06]}",
		"dgd":        "task: {target: smooth}\nsubspace: {kind: laplacian, rank: 2}\nstrategy: {kind: dgd, step_size: 0.03}",
		"smooth":     "task: {target: smooth}\nweights: {rule: smooth, eta: 1}\nstrategy: {kind: cta, step_size: 0.04, start: optimum}",
		"alone":      "task: {regressor_correlation: -0.5}\nweights: identity\nstrategy: {step_size: 0.03}",
		"blocks":     "task: {dim: 3, regressor_correlation: 0.6}\nsubspace: {kind: overlapping, shared: [{entries: [0]}]}\nstrategy: {step_size: 0.04}",
		"small step": "task: {dim: 10}\nstrategy: {step_size: 0.001}",
	} {
		t.Run(name, func(t *testing.T) {
			w, flags := newWorkspace(t), []string{inMemory}
			if name == "small step" { // long enough for the prediction to leap, and for points to span rounds
				flags = append(flags, "--set", "rounds=6000")
			}
			if name == "cta" { // its flattest direction settles late
				flags = append(flags, "--set", "rounds=1000")
			}
			w.run("out", small+keys, flags...)
			worst := 0.0
			for _, point := range w.table("out", "curves.csv") {
				for _, column := range []string{"msd", "msd_target"} {
					worst = math.Max(worst, math.Abs(10*math.Log10(point.number(column)/point.number("theory_"+column))))
				}
			}
			within(t, "the largest difference", worst, 0, 0.5)
			if name == "alone" || name == "small step" {
				return // they have not settled, or have too few independent samples of one agent
			}
			worst = 0
			for _, agent := range w.table("out", "agent-errors.csv") {
				for _, column := range []string{"msd", "msd_target", "emse"} {
					worst = math.Max(worst, math.Abs(10*math.Log10(agent.number(column)/agent.number("theory_"+column))))
				}
			}
			within(t, "the largest difference for an agent", worst, 0, 0.5)
		})
	}
}

func TestWhatARuleOrAValueByAgentCannotDoIsRefusedByName(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("short.csv", "1\n2\n")
	for keys, phrase := range map[string]string{
		"weights: adaptive, strategy: dgd":                                  "needs the strategy atc",
		"weights: {rule: smooth, eta: 60}":                                  "only for η below 50",
		"weights: smooth, strategy: exact-diffusion":                        "needs the strategy atc, cta or dgd",
		"weights: uniform, subspace: {kind: laplacian, rank: 3}":            "no subspace but consensus",
		"weights: hastings, task: {noise_variance: {2: 0}}":                 `agent "2" have none`,
		"groups: {eu: [0..6]}":                                              `unknown agent "6"`,
		"groups: {eu: [3..1]}":                                              "must rise",
		"groups: {2: [0]}":                                                  "the name of an agent",
		"groups: {east: [0]}, task: {noise_variance: {eats: 1}}":            `did you mean "east"`,
		"groups: {a: [0, 1], b: [1]}, task: {noise_variance: {a: 1, b: 2}}": `agent "1" is in both`,
		"strategy: {step_size: {0: 0.1}}":                                   `agent "1" has no value`,
		"strategy: {step_size: {0: 0, default: 0.1}}":                       "step_size.0",
		"task: {noise_variance: {0: -1}}":                                   "cannot be negative",
		"task: {dim: 1, target: {file: short.csv}}":                         "a row for each of the 6 agents",
	} {
		w.start("check", w.write("bad.yaml", "{graph: {kind: ring, agents: 6}, "+keys+"}")).exits(2).says(phrase)
	}
}

func TestGroupsAndValuesByAgentSurviveTheRunFolderAndOtherProcesses(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	s := w.run("out", `{rounds: 60, trials: 3, graph: {kind: ring, agents: 8, reach: 2}, groups: {eu: [0..3], us: [4, 5]}, weights: adaptive,
  task: {dim: 2, l1: 0.01, regressor_correlation: 0.3, noise_variance: {eu: [1, 2], 1: 5}, target: {values: {us: [1, 2], default: 0}}},
  strategy: {step_size: {us: 0.02, default: [0.03, 0.04]}}, observer: {agents: [eu]},
  faults: [{kind: partition, groups: [eu, us], from_round: 20, to_round: 30}, {kind: crash, agents: [us], from_round: 50}]}`, inMemory)
	w.start("replay", "out", "--processes", "2").exits(0)
	if again := w.start("run", w.path("out", "scenario.yaml"), "--json", "--out", "again").exits(0).summary(); again.Digest != s.Digest {
		t.Errorf("the stored scenario gives %s, want %s", again.Digest, s.Digest)
	}
	agents := w.table("out", "plan", "agents.csv")
	noise := func(k int) float64 { return agents[k].number("noise_variance") }
	if noise(1) != 5 || noise(0) < 1 || noise(0) > 2 || noise(0) == noise(2) || noise(6) > 0.4 || agents[4].number("target1") != 2 {
		t.Errorf("the agents are %v", agents)
	}
}
