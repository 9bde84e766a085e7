package main

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
)

// Each race is run this many times, in turn, and the medians are compared.
const repeats = 3

const (
	workA = "graph: {kind: erdos-renyi, agents: 50, probability: 0.33}"
	workB = "graph: {kind: erdos-renyi, agents: 100, probability: 0.8}, task: {kind: var}, trials: 200, observer: {agents: 20, taps: psi}"

	manyTrials = workA + ", trials: 200"
	smallRun   = "graph: {kind: ring, agents: 10}, trials: 10, rounds: 1000"
	loss       = "loss, probability: 0.2"
	delay      = "delay, rounds: [0, 4]"
	inMemory   = "--transport=memory"

	python = "/usr/bin/python3" // Debian's, which has its packages
)

var nan = math.NaN()

// baseline runs one of the baseline programs, under a launcher if one is given, and returns a figure that it prints.
func (s *sitting) baseline(key, launcher, script string) func() float64 {
	return func() float64 {
		if s.shared == "" {
			return nan
		}
		words := strings.Fields(script)
		words[0] = filepath.Join(s.shared, "baselines", words[0])
		command := slices.Concat(strings.Fields(launcher), []string{python}, words)
		return s.time(command[0], command[1:]...).figure(key)
	}
}

func (s *sitting) speed(scenario string, rounds int, flags ...string) func() float64 {
	return func() float64 {
		return float64(rounds) / s.run(fmt.Sprintf("%s, rounds: %d", scenario, rounds), flags...).seconds
	}
}

func medians(a, b func() float64) (float64, float64) {
	var as, bs [repeats]float64
	for i := range repeats {
		as[i], bs[i] = a(), b()
	}
	slices.Sort(as[:])
	slices.Sort(bs[:])
	return as[repeats/2], bs[repeats/2]
}

func (s *sitting) races() {
	const (
		rate = "rounds_per_second"
		mpi  = "mpirun --allow-run-as-root -np 50 --oversubscribe --mca mpi_yield_when_idle 1 --mca oob_tcp_if_include lo "
	)
	numpy := s.baseline(rate, "", "numpy_sim.py lms 50 0.33 5 200 3000")
	numba := func(arguments string) func() float64 {
		return s.baseline(rate, "", "numba_sim.py 50 0.33 5 "+arguments)
	}
	numpyB := s.baseline(rate, "", "numpy_sim.py var 100 0.8 1 200 10000")
	s.table("work", "psimesh, rounds/s", "baseline, rounds/s", "ratio", "target")
	for _, race := range []struct {
		name, against  string
		ours, baseline func() float64
		target         int
	}{
		{"A, 1 trial, NATS", "MPI, shared memory", s.speed(workA, 80_000), s.baseline(rate, mpi+"--mca btl self,vader", "mpi_atc.py 0.33 5 3000"), 15},
		{"A, 1 trial, memory", "numba", s.speed(workA, 500_000, inMemory), numba("1 300000"), 1},
		{"A, 200 trials, NATS", "NumPy", s.speed(manyTrials, 25_000), numpy, 3},
		{"A, 200 trials, memory", "NumPy", s.speed(manyTrials, 60_000, inMemory), numpy, 8},
		{"A, 200 trials, memory, against numba", "numba", s.speed(manyTrials, 60_000, inMemory), numba("200 3000"), 0},
		{"A, 200 trials, 20% loss, memory", "numba", s.speed(manyTrials+", "+faulty(loss), 20_000, inMemory), numba("200 1500 0.2"), 4},
		{"A, 200 trials, delay of 0 to 4, memory", "numba", s.speed(manyTrials+", "+faulty(delay), 10_000, inMemory), numba("200 1200 0 4"), 3},
		{"B, NATS", "NumPy", s.speed(workB, 25_000), numpyB, 1},
		{"B, memory", "NumPy", s.speed(workB, 40_000, inMemory), numpyB, 2},
		{"A, 1 trial, a process per agent", "MPI, TCP", s.speed(workA, 15_000, "--processes=each"),
			s.baseline(rate, mpi+"--mca btl self,tcp --mca btl_tcp_if_include lo", "mpi_atc.py 0.33 5 500"), 2},
	} {
		s.row(race.name, func() []string {
			ours, theirs := medians(race.ours, race.baseline)
			target := "none"
			if race.target > 0 {
				target = fmt.Sprint(race.target, "×")
			}
			return strings.Split(fmt.Sprintf("%.0f|%.0f (%s)|%.1f×|%s", ours, theirs, race.against, ours/theirs, target), "|")
		})
	}

	s.table("work", "psimesh, s", "baseline, s", "ratio", "target")
	seconds := func(ours, theirs float64, against string, target int) []string {
		return strings.Split(fmt.Sprintf("%.2f|%.3g (%s)|%.1f×|%d×", ours, theirs, against, theirs/ours, target), "|")
	}
	s.row("infer, 500,000 × 20", func() []string {
		table := s.noise(500_000, 20, false)
		ours, theirs := medians(func() float64 { return s.psimesh("infer", table).seconds }, s.baseline("seconds", "", "statsmodels_var.py "+table))
		return seconds(ours, theirs, "statsmodels", 3)
	})
	for _, race := range []struct {
		graph string
		cvxpy float64
	}{{"geo50", 0.9}, {"geo100", 12.8}, {"geo200", 183}} {
		if s.shared != "" {
			s.row("weights, rank 3, "+race.graph, func() []string {
				graph := filepath.Join(s.shared, "reference", race.graph+".edges")
				ours, _ := medians(func() float64 { return s.psimesh("weights", graph, "--rank=3").seconds }, func() float64 { return 0 })
				return seconds(ours, race.cvxpy, "CVXPY, as recorded", 10)
			})
		}
	}
}

func (s *sitting) limits() {
	s.table("limit", "measured", "target")
	s.row("100,000 agents of degree 10", func() []string {
		perAgentRound := func(agents, rounds int) (float64, usage) {
			u := s.run(fmt.Sprintf("graph: {kind: regular, agents: %d, degree: 10}, rounds: %d", agents, rounds))
			return 1e6 * u.seconds / float64(agents*rounds), u
		}
		before, _ := perAgentRound(1000, 10_000)
		large, u := perAgentRound(100_000, 300)
		after, _ := perAgentRound(1000, 10_000)
		small := (before + after) / 2
		return []string{
			fmt.Sprintf("%.0f MiB; %.2f µs an agent and round, %.1f× that at 1,000 agents", u.peakMiB, large, large/small),
			"2 GB; 2×",
		}
	})
	s.row("1,000,000 agents of degree 10, memory", func() []string {
		u := s.run("graph: {kind: regular, agents: 1000000, degree: 10}, rounds: 20", inMemory)
		return []string{fmt.Sprintf("%.0f MiB; %.0f s for 20 rounds", u.peakMiB, u.seconds), "8 GB"}
	})
	s.row("memory against rounds", func() []string {
		peak := func(rounds int) float64 {
			return s.run(fmt.Sprintf("%s, observer: {}, rounds: %d", workA, rounds)).peakMiB
		}
		return []string{fmt.Sprintf("%.0f MiB at 50,000 rounds, %.0f MiB at 500,000", peak(50_000), peak(500_000)), "flat"}
	})
	s.row("start-up", func() []string {
		return []string{fmt.Sprintf("the demo cut to one round takes %.2f s, and whole %.2f s",
			s.psimesh("run", "--set=rounds=1").seconds, s.psimesh("run").seconds), "first round within 1 s"}
	})
	s.row("start-up in containers", func() []string {
		whole, _ := s.compose(workA+", rounds: 1", "3")
		return []string{fmt.Sprintf("`up` takes %.1f s for one round, from the first container to the last exit", whole), ""}
	})
	s.row("A, 1 trial, a container per agent", func() []string {
		const rounds = 3000
		whole, inRounds := s.compose(fmt.Sprint(workA, ", rounds: ", rounds), "each")
		return []string{fmt.Sprintf("%.0f rounds/s, and %.0f s to start and stop", rounds/inRounds, whole-inRounds), ""}
	})
	s.row("weights for 1,000 agents of degree 40, rank 3", func() []string {
		u := s.time(s.binary, "check", s.write("scenario.yaml", "{graph: {kind: geometric, agents: 1000, radius: 0.119}, subspace: {kind: laplacian, rank: 3}}"))
		return []string{fmt.Sprintf("%.0f s, %.0f MiB", u.seconds, u.peakMiB), "120 s, 1 GB"}
	})
}
