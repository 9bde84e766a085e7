package main

import (
	"fmt"
	"strings"
)

// cores times the same work on one core and on two.
func (s *sitting) cores() {
	seeds := make([]string, 100)
	for i := range seeds {
		seeds[i] = fmt.Sprint(i + 1)
	}
	s.table("work", "one core, s", "two cores, s", "ratio", "target")
	for _, work := range []struct {
		name, scenario, flag string
		target               float64
	}{
		{"A, 200 trials, NATS", manyTrials + ", rounds: 12000", "--transport=nats", 1.5},
		{"A, 200 trials, memory", manyTrials + ", rounds: 30000", inMemory, 1.7},
		{"a sweep of 100 small runs", smallRun, "--sweep=seed=" + strings.Join(seeds, ","), 1.7},
	} {
		on := func(cores int) func() float64 {
			return func() float64 {
				s.environment = []string{fmt.Sprint("GOMAXPROCS=", cores)}
				defer func() { s.environment = nil }()
				return s.run(work.scenario, work.flag).seconds
			}
		}
		s.row("cores: "+work.name, func() []string {
			one, two := medians(on(1), on(2))
			return strings.Split(fmt.Sprintf("%.2f|%.2f|%.2f×|%g×", one, two, one/two, work.target), "|")
		})
	}
}

// costs times each fault, strategy and compression against a clean run of work A in memory.
// It leaves out start-up and figures, which would bring every ratio nearer to 1. Both runs have
// the same length, since the first rounds are the dearest.
func (s *sitting) costs() {
	speed := func(sections string) func() float64 {
		return func() float64 {
			return s.run(fmt.Sprintf("%s, rounds: 5000, %s", manyTrials, sections), inMemory).figure("rounds_per_second")
		}
	}
	s.table("work A, 200 trials, memory", "rounds/s", "clean, rounds/s", "cost")
	for _, sections := range variants() {
		s.row("cost of "+sections, func() []string {
			with, clean := medians(speed(sections), speed("seed: 1"))
			return strings.Split(fmt.Sprintf("%.0f|%.0f|%.1f×", with, clean, clean/with), "|")
		})
	}
}

// variants returns a scenario section for each strategy, compression and fault.
func variants() (sections []string) {
	for _, kind := range []string{
		"cta", "dgd", "exact-diffusion", "gradient-tracking", "push-sum", "extra", "admm", "trimmed-mean", "median", "clipped-gossip", "krum",
	} {
		sections = append(sections, "strategy: "+kind)
	}
	sections = append(sections, "weights: {rule: adaptive}")
	for _, kind := range []string{"quantise", "top-k", "random-k", "qsgd"} {
		sections = append(sections, "compression: "+kind)
	}
	for _, fault := range []string{
		loss, "loss, probability: 0.2, burst: 10", delay, "noise, variance: 0.001", "cut, agents: [1, 2]",
		"partition, to_round: 300", "time-varying, probability: 0.2", "crash, count: 10", "join, count: 10, from_round: 100", "churn, probability: 0.001",
		"straggler, count: 10", "byzantine, count: 3", "privacy, variance: 0.001", "drift, wander: 0.001",
	} {
		sections = append(sections, faulty(fault))
	}
	return sections
}

func faulty(fault string) string { return "faults: [{kind: " + fault + "}]" }
