package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// clocks times simulated time and asynchronous agents against lockstep, on 99 agents with measured latencies.
func (s *sitting) clocks() {
	const agents, compute = 99, 0.1
	rtt := filepath.Join(s.shared, "data", "traces", "seattle_rtt.txt")
	if _, err := os.Stat(rtt); err != nil {
		return
	}
	network := fmt.Sprintf("network: {latency: {file: %q, unit: s, round_trip: true}, compute: %gs}", rtt, compute)
	s.table("99 agents", "CPU µs for an update", "in lockstep", "cost", "target")
	for _, work := range []struct {
		name, sections string
		rounds         int
	}{
		{"8 neighbours, 1 trial", fmt.Sprintf("graph: {kind: regular, agents: %d, degree: 8}", agents), 20000},
		{"98 neighbours, 20 trials", fmt.Sprintf("graph: {kind: complete, agents: %d}, trials: 20", agents), 8000},
	} {
		for _, transport := range []string{"memory", "nats"} {
			// A short run is taken off a long one, since start-up and figures would bring every ratio nearer to 1.
			perUpdate := func(sections string, updates func(run usage, rounds int) float64) func() float64 {
				run := func(rounds int) usage {
					return s.run(fmt.Sprintf("%s, rounds: %d, %s", work.sections, rounds, sections), "--transport="+transport)
				}
				return func() float64 {
					short, long := run(work.rounds/10), run(work.rounds)
					return 1e6 * (long.cpuSeconds - short.cpuSeconds) / (agents * (updates(long, work.rounds) - updates(short, work.rounds/10)))
				}
			}
			eachRound := func(_ usage, rounds int) float64 { return float64(rounds) }
			eachFiring := func(run usage, _ int) float64 { return run.figure("simulated_seconds") / compute }
			row := func(what, target string, measure func() float64) {
				s.row(fmt.Sprintf("clock: %s, %s, %s", what, work.name, transport), func() []string {
					with, lockstep := medians(measure, perUpdate("clock: lockstep", eachRound))
					return strings.Split(fmt.Sprintf("%.2f|%.2f|%.2f×|%s", with, lockstep, with/lockstep, target), "|")
				})
			}
			row("simulated", "1.25×", perUpdate(network, eachRound))
			for _, strategy := range []string{"gossip", "ad-psgd", "gossip-learning"} {
				row(strategy, "10×", perUpdate(network+", strategy: "+strategy, eachFiring))
			}
		}
	}
}
