package main

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"strings"
)

// Each feature is timed at this many agents, and at ten times as many.
const fewAgents = 120

// job is a run that shows one feature.
type job struct {
	agents, rounds int // default: 600 rounds
	sections       string
	extended       bool // it needs the kinds of examples/extension
	exec           bool
}

func (t job) scenario() string {
	return fmt.Sprintf("rounds: %d, trials: 12, graph: {kind: regular, agents: %d, degree: 8}, %s", cmp.Or(t.rounds, 600), t.agents, t.sections)
}

// atTwoSizes returns a cell with both times, and their ratio.
func atTwoSizes(seconds func(agents int) float64) string {
	small, large := seconds(fewAgents), seconds(10*fewAgents)
	if math.IsNaN(small) {
		return ""
	}
	return fmt.Sprintf("%.2f, %.2f (%.0f×)", small, large, large/small)
}

// features times each feature through each interface.
func (s *sitting) features() {
	s.table("feature", "command, s", "Go package, s", "3 processes, s", "compose, s")
	local := func(binary string, flags ...string) func(job) float64 {
		return func(t job) float64 {
			if t.extended && binary == s.binary {
				return nan
			}
			return s.runWith(binary, t.scenario(), append(flags, "--allow-exec")...).seconds
		}
	}
	ways := []func(job) float64{local(s.binary), local(s.extended), local(s.extended, "--processes=3"), func(t job) float64 {
		if t.exec {
			return nan // the image has no interpreter
		}
		_, inRounds := s.compose(t.scenario(), "3")
		return inRounds
	}}
	s.eachFeature(func(name string, at func(agents int) job) {
		s.row(name, func() (cells []string) {
			for _, way := range ways {
				cells = append(cells, atTwoSizes(func(agents int) float64 { return way(at(agents)) }))
			}
			return cells
		})
	})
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
	feature("block weights", func(agents int) job {
		return with("subspace: {file: " + s.scaledConsensus(agents) + "}, task: {dim: 2}")(agents)
	})
	for _, estimator := range []string{"innovation", "granger", "partial-correlation"} {
		feature("estimator: "+estimator, func(agents int) job {
			return job{agents: fewAgents, rounds: 5 * agents, sections: "observer: {agents: 30, from_round: 100, estimator: " + estimator + "}"}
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

// scaledConsensus writes a subspace that is not of the form U ⊗ I: agents agree
// up to a scale of their own in each coordinate.
func (s *sitting) scaledConsensus(agents int) string {
	var text strings.Builder
	for k := range agents {
		fmt.Fprintf(&text, "%d,0\n0,%d\n", 4+k%3, 4+k%2)
	}
	return s.write("U.csv", text.String())
}
