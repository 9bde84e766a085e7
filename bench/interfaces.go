package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
)

// Each feature is timed at this many agents, and at ten times as many.
const fewAgents = 120

// atTwoSizes returns a cell with both times and their ratio, and the larger size's time.
func atTwoSizes(seconds func(agents int) float64) (cell string, large float64) {
	small, large := seconds(fewAgents), seconds(10*fewAgents)
	if math.IsNaN(small) {
		return "", nan
	}
	return fmt.Sprintf("%.2f, %.2f (%.0f×)", small, large, large/small), large
}

// way is an interface through which users run a scenario.
type way struct {
	name    string
	seconds func(job) float64 // NaN where it cannot run the job
}

// features times each feature through each interface, beside a clean run of the larger size.
func (s *sitting) features() {
	local := func(binary string, flags ...string) func(job) float64 {
		return func(t job) float64 {
			if t.extended && binary == s.binary {
				return nan
			}
			return s.runWith(binary, t.scenario(), append(flags, "--allow-exec")...).seconds
		}
	}
	for _, w := range []way{
		{"command", local(s.binary)},
		{"Go package", local(s.extended)},
		{"Python", s.fromPython},
		{"3 processes", local(s.extended, "--processes=3")},
		{"compose", s.inContainers},
	} {
		s.table("feature", "small, large, s", "against a clean run")
		clean := map[string]float64{} // by scenario
		s.eachFeature(func(name string, at func(agents int) job) {
			s.row(w.name+": "+name, func() []string {
				var last job
				cell, seconds := atTwoSizes(func(agents int) float64 {
					last = at(agents)
					return w.seconds(last)
				})
				if cell == "" {
					return []string{"", ""}
				}
				plain := job{agents: last.agents, rounds: last.rounds, sections: "seed: 1"}
				if _, known := clean[plain.scenario()]; !known {
					clean[plain.scenario()] = w.seconds(plain)
				}
				return []string{cell, fmt.Sprintf("%.1f×", seconds/clean[plain.scenario()])}
			})
		})
	}
}

// fromPython counts the import, and the reading of the results.
func (s *sitting) fromPython(t job) float64 {
	const program = "import psimesh; run = psimesh.run('scenario.yaml', out='out', allow_exec=True); run.curves, run.estimates"
	s.write("scenario.yaml", "{"+t.scenario()+"}")
	s.err = errors.Join(s.err, os.RemoveAll(filepath.Join(s.dir, "out")))
	s.environment = []string{"PYTHONPATH=" + filepath.Join(s.source, "python"), "PSIMESH_BINARY=" + s.extended}
	defer func() { s.environment = nil }()
	return s.time(python, "-c", program).seconds
}

// inContainers counts only the rounds, since starting containers would hide them.
func (s *sitting) inContainers(t job) float64 {
	if t.exec {
		return nan // the image has no interpreter
	}
	_, inRounds := s.compose(t.scenario(), "3")
	return inRounds
}
