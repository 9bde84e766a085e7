package main

import (
	"fmt"
	"path/filepath"
	"strings"
)

// Each feature is timed at this many agents, and at ten times as many.
const fewAgents = 120

// network is the scenario that features are added to.
func network(agents int) string {
	return fmt.Sprintf("rounds: 600, trials: 12, graph: {kind: regular, agents: %d, degree: 8}", agents)
}

func (s *sitting) features() {
	s.table("feature", "small, s", "ten times the input, s", "growth")
	scales := func(name string, measure func(agents int) usage) {
		s.row(name, func() []string {
			small, large := measure(fewAgents).seconds, measure(10*fewAgents).seconds
			return strings.Split(fmt.Sprintf("%.2f|%.2f|%.1f×", small, large, large/small), "|")
		})
	}
	with := func(sections string, flags ...string) func(int) usage {
		return func(agents int) usage { return s.run(network(agents)+", "+sections, flags...) }
	}
	s.runFeatures(scales, with)
	s.fileFeatures(scales, with)
}

type (
	scaler func(name string, measure func(agents int) usage)
	adder  func(sections string, flags ...string) func(agents int) usage
)

func (s *sitting) runFeatures(scales scaler, with adder) {
	scales("task: lms", with("task: lms"))
	scales("task: var", with("task: var"))
	for _, kind := range []string{"least-squares", "logistic"} {
		scales("task: "+kind, func(agents int) usage {
			return with(fmt.Sprintf("task: {kind: %s, ridge: 0.1, data: {file: %s}}", kind, s.noise(20*agents, 8, true)))(agents)
		})
	}
	scales("task: series", func(agents int) usage {
		return with("task: {kind: series, data: {file: " + s.noise(600, agents, false) + "}}")(agents)
	})
	scales("task: exec", func(agents int) usage {
		table := "node,a,b,y\n"
		for row := range 4 * agents {
			table += fmt.Sprintf("%d,%d,%d,1\n", row/4, row%2, row%3)
		}
		task := fmt.Sprintf("task: {kind: exec, dim: 2, command: [python3], script: %q, files: [%q], params: {table: table.csv}}",
			filepath.Join(s.source, "examples", "python", "least_squares.py"), s.write("table.csv", table))
		return with(task, "--allow-exec", "--set=rounds=60")(agents)
	})
	for _, kind := range []string{"cta", "dgd", "exact-diffusion", "gradient-tracking", "push-sum", "trimmed-mean", "median"} {
		scales("strategy: "+kind, with("strategy: "+kind))
	}
	for _, kind := range []string{"quantise", "top-k"} {
		scales("compression: "+kind, with("compression: "+kind))
	}
	for _, fault := range []string{
		"loss, probability: 0.2", "loss, probability: 0.2, burst: 10", "delay, rounds: [0, 4]", "noise, variance: 0.001", "cut, agents: [1, 2]",
		"partition, to_round: 300", "time-varying, probability: 0.2", "crash, count: 10", "join, count: 10, from_round: 100", "churn, probability: 0.001",
		"straggler, count: 10", "byzantine, count: 3", "privacy, variance: 0.001", "drift, wander: 0.001",
	} {
		scales("fault: "+fault, with("faults: [{kind: "+fault+"}]"))
	}
	scales("block weights", func(agents int) usage {
		return with("subspace: {file: " + s.scaledConsensus(agents) + "}, task: {dim: 2}")(agents)
	})
	for _, estimator := range []string{"innovation", "granger", "partial-correlation"} {
		scales("estimator: "+estimator, func(agents int) usage {
			return with(fmt.Sprintf("observer: {agents: 30, estimator: %s, from_round: 100}", estimator), fmt.Sprint("--set=rounds=", 5*agents))(fewAgents)
		})
	}
	scales("3 processes", with("seed: 1", "--processes=3"))
	scales("memory transport", with("seed: 1", "--transport=memory"))
	scales("frequent checkpoints", with("seed: 1", "--checkpoint-every=10ms"))
	scales("sweep", func(agents int) usage {
		seeds := "1"
		for seed := 2; seed <= agents/40; seed++ {
			seeds += fmt.Sprint(",", seed)
		}
		return with("seed: 1", "--sweep=seed="+seeds)(fewAgents)
	})
}

func (s *sitting) fileFeatures(scales scaler, with adder) {
	for _, command := range []string{"replay", "logs"} {
		scales(command, func(agents int) usage {
			with("faults: [{kind: churn, probability: 0.001}]")(agents)
			if command == "logs" {
				return s.time(s.binary, command, "--run=out")
			}
			return s.time(s.binary, command, "out")
		})
	}
	for _, f := range []struct{ extension, open, link, close string }{
		{"edges", "", "%d %d\n", ""},
		{"graphml", `<graphml><graph edgedefault="undirected">`, `<node id="%[1]d"/><edge source="%[1]d" target="%d"/>` + "\n", "</graph></graphml>"},
		{"gml", "graph [\n", "node [ id %[1]d ] edge [ source %[1]d target %d ]\n", "]"},
		{"dot", "graph {\n", "%d -- %d;\n", "}"},
	} {
		scales("check: a ring in "+f.extension, func(agents int) usage {
			var text strings.Builder
			for k := range 50 * agents {
				fmt.Fprintf(&text, f.link, k, (k+1)%(50*agents))
			}
			graph := s.write("ring."+f.extension, f.open+text.String()+f.close)
			return s.time(s.binary, "check", s.write("scenario.yaml", "graph: {file: "+graph+"}"))
		})
	}
	scales("infer", func(agents int) usage { return s.psimesh("infer", s.noise(200*agents, 33, false)) })
}

// scaledConsensus writes a subspace that is not of the form U ⊗ I: agents agree
// up to a scale of their own in each coordinate.
func (s *sitting) scaledConsensus(agents int) string {
	var text strings.Builder
	for k := range agents {
		fmt.Fprintf(&text, "%d,0\n0,%d\n", 4+k%3, 4+k%2)
	}
	return s.write("U.csv", text.String())
}
