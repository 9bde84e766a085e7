package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
)

// job is a run that shows one feature.
type job struct {
	agents, rounds int    // default: 600 rounds
	graph          string // its keys but agents; default: regular, of degree 8
	sections       string
	extended       bool // it needs the kinds of examples/extension
	exec           bool
}

func (t job) scenario() string {
	return fmt.Sprintf("rounds: %d, trials: 12, graph: {agents: %d, %s}, %s", cmp.Or(t.rounds, 600), t.agents, cmp.Or(t.graph, "kind: regular, degree: 8"), t.sections)
}

func (s *sitting) eachFeature(feature func(name string, at func(agents int) job)) {
	with := func(sections string) func(int) job {
		return func(agents int) job { return job{agents: agents, sections: sections} }
	}
	feature("task: lms", with("task: lms"))
	feature("task: var", with("task: var"))
	for _, kind := range []string{"least-squares", "logistic"} {
		feature("task: "+kind, func(agents int) job {
			return with(fmt.Sprintf("task: {kind: %s, ridge: 0.1, data: {file: %s}}", kind, s.noise(20*agents, 8, true)))(agents)
		})
	}
	for _, kind := range []string{"softmax", "mlp, hidden: [8]"} {
		feature("task: "+kind, func(agents int) job {
			sections := fmt.Sprintf("task: {kind: %s, batch: 4, data: {generate: {rows: %d, features: 8, classes: 3}, held_out: 0.2}}", kind, 20*agents)
			return job{agents: agents, rounds: 100, sections: sections}
		})
	}
	feature("task: average", with("task: average"))
	feature("task: series", func(agents int) job {
		return with("task: {kind: series, data: {file: " + s.noise(600, agents, false) + "}}")(agents)
	})
	feature("task: exec", s.execTask)
	feature("a task and a strategy in Go", func(agents int) job {
		return job{agents: agents, sections: "task: {kind: locate, point: [3, -1]}, strategy: momentum", extended: true}
	})
	for _, sections := range variants() {
		feature(sections, with(sections))
	}
	for _, f := range []struct{ graph, sections string }{
		{"kind: star", "strategy: {kind: fedavg, clients: 0.5}"},
		{"kind: exponential, one_peer: true", "seed: 1"},
		{"kind: regular, degree: 8, peers: 2", "seed: 1"},
	} {
		feature("graph: {"+f.graph+"}, "+f.sections, func(agents int) job { return job{agents: agents, graph: f.graph, sections: f.sections} })
	}
	for _, sections := range []string{
		"clock: simulated", "deadline: 30ms", "strategy: gossip", "strategy: ad-psgd", "strategy: gossip-learning",
		faulty("crash, count: 20, rolling: 2, from: 1s, for: 0.5s, repeat: 1s"),
	} {
		feature("a network, "+sections, with("network: {latency: {default: [1ms, 40ms]}, bandwidth: 1Mbit/s, compute: 10ms}, "+sections))
	}
	feature(faulty("trace"), func(agents int) job { return with(faulty("trace, file: " + s.outages(agents)))(agents) })
	feature("block weights", func(agents int) job {
		return with("subspace: {file: " + s.scaledConsensus(agents) + "}, task: {dim: 2}")(agents)
	})
	for _, estimator := range []string{"innovation", "granger", "partial-correlation", "latent, taps: psi"} {
		feature("estimator: "+estimator, func(agents int) job {
			return job{agents: fewAgents, rounds: 5 * agents, sections: "observer: {agents: 20, from_round: 100, estimator: " + estimator + "}"}
		})
	}
}

func (s *sitting) execTask(agents int) job {
	var table strings.Builder
	table.WriteString("node,a,b,y\n")
	for row := range 4 * agents {
		fmt.Fprintf(&table, "%d,%d,%d,1\n", row/4, row%2, row%3)
	}
	return job{agents: agents, rounds: 60, exec: true, sections: fmt.Sprintf(
		"task: {kind: exec, dim: 2, command: [python3], script: %q, files: [%q], params: {table: table.csv}}",
		filepath.Join(s.source, "examples", "python", "least_squares.py"), s.write("table.csv", table.String()))}
}

// outages writes a trace in which every fifth agent is down for a while.
func (s *sitting) outages(agents int) string {
	var text strings.Builder
	text.WriteString("round,for,agent\n")
	for k := 0; k < agents; k += 5 {
		fmt.Fprintf(&text, "%d,10,%d\n", 1+k*37%500, k)
	}
	return s.write("outages.csv", text.String())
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
