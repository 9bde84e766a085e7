package main

import (
	"fmt"
	"strings"
)

// networks races work C, a perceptron on a ring of 16, against PyTorch.
func (s *sitting) networks() {
	const work = "graph: {kind: ring, agents: 16}, strategy: {step_size: 0.05}, " +
		"task: {kind: mlp, hidden: [%d], batch: %d, data: {generate: {rows: 4800, features: %d, classes: 10, spread: 4}}, scaling: max}"
	small, large := fmt.Sprintf(work, 32, 16, 64), fmt.Sprintf(work, 128, 32, 784)
	torch := func(arguments string) func() float64 {
		return s.baseline("rounds_per_second", "", "torch_mlp.py "+arguments)
	}
	s.table("work", "psimesh, rounds/s", "PyTorch, rounds/s", "ratio", "target")
	for _, race := range []struct {
		name, against  string
		ours, baseline func() float64
		target         float64
	}{
		{"C small, NATS", "loop", s.speed(small, 30_000), torch("loop 16 64 32 10 16 2000"), 4},
		{"C small, memory", "batched", s.speed(small, 60_000, inMemory), torch("batched 16 64 32 10 16 15000"), 1.5},
		{"C large, NATS", "loop", s.speed(large, 1500), torch("loop 16 784 128 10 32 300"), 1},
		{"C large, memory", "loop", s.speed(large, 2000, inMemory), torch("loop 16 784 128 10 32 300"), 1.5},
	} {
		s.row(race.name, func() []string {
			ours, theirs := medians(race.ours, race.baseline)
			return strings.Split(fmt.Sprintf("%.0f|%.0f (%s)|%.1f×|%g×", ours, theirs, race.against, ours/theirs, race.target), "|")
		})
	}
}
