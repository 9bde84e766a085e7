package e2e

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/internal/testkit"
)

// hypercube returns the edge list of the cube with so many dimensions.
func hypercube(dimensions int) string {
	var edges strings.Builder
	for k := range 1 << dimensions {
		for d := range dimensions {
			if l := k ^ 1<<d; k < l {
				fmt.Fprintln(&edges, k, l)
			}
		}
	}
	return edges.String()
}

func TestDefaultsReachTheErrorOfTheBestChoice(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	const uneven = "{graph: {kind: ring, agents: 6}, trials: 20, subspace: {file: U.csv}, faults: [{kind: crash, agents: [%d]}]}"
	const smooth = "{seed: 19, rounds: 3000, trials: 4, graph: {kind: geometric, agents: 50, radius: 0.4}, " +
		"task: {kind: lms, target: smooth, dim: %d}, subspace: {kind: laplacian, rank: 3}, %s}"
	for name, c := range map[string]struct {
		scenario string
		dB       float64
	}{
		"a crash under an uneven basis":       {fmt.Sprintf(uneven, 5), -29},
		"a crash of its first agent":          {fmt.Sprintf(uneven, 0), -29},
		"tracking with the fastest weights":   {fmt.Sprintf(smooth, 5, "strategy: gradient-tracking, weights: optimal"), -30.7},
		"tracking with the default weights":   {fmt.Sprintf(smooth, 5, "strategy: gradient-tracking"), -31.9},
		"tracking in 20 dimensions":           {fmt.Sprintf(smooth, 20, "strategy: gradient-tracking"), -25.7},
		"dgd with the default weights":        {fmt.Sprintf(smooth, 5, "strategy: {kind: dgd, step_size: 0.03}"), -23},
		"a trimmed mean of only three values": {"{graph: {kind: ring, agents: 12}, rounds: 600, strategy: trimmed-mean, faults: [{kind: byzantine, count: 1, attack: constant, scale: 1000}]}", -17.5},
		"exact diffusion on links that take turns": {"{rounds: 2000, trials: 4, graph: {file: cube.edges}, strategy: exact-diffusion, " +
			"task: {kind: lms, noise_variance: 0.01, target: {kind: smooth, tau: 0}}, faults: [{kind: time-varying, turns: 8}]}", -16},
		"links that take turns": {"{rounds: 2000, trials: 10, graph: {file: cube.edges}, " +
			"task: {kind: lms, noise_variance: 0.01, target: {kind: smooth, tau: 0}}, faults: [{kind: time-varying, turns: 4}]}", -17.5},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t)
			w.write("U.csv", "1\n1.2\n1\n1.2\n1\n1.2\n")
			w.write("cube.edges", hypercube(4))
			if got := *w.run("out", c.scenario, inMemory).MSD; !(math.Abs(got-c.dB) < 1) {
				t.Errorf("the error is %.1f dB, want %v", got, c.dB)
			}
		})
	}
}

func TestAGraphWithoutCliquesStillCooperatesWhileLinksComeAndGo(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("cube.edges", hypercube(4))
	var basis strings.Builder
	for k := range 16 {
		fmt.Fprintf(&basis, "1,%d\n", k*k%17)
	}
	w.write("U.csv", basis.String())
	const scenario = "{rounds: 800, trials: 10, graph: {file: cube.edges}, subspace: {file: U.csv}, faults: [{kind: time-varying, probability: 0.1, every: 5}], coping: {repair: %s}}"
	msd := func(repair string) float64 {
		return *w.run(repair, fmt.Sprintf(scenario, repair), inMemory).MSD
	}
	if byDefault, redesigned, local := msd("auto"), msd("redesign"), msd("local"); byDefault > redesigned+0.1 || local < redesigned+1 {
		t.Errorf("the error is %.1f dB, against %.1f dB with redesign and %.1f dB by cliques", byDefault, redesigned, local)
	}
}

func TestALiarThatIsTheOnlyNeighbourLeftIsNotBelieved(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"median", "trimmed-mean"} {
		s := newWorkspace(t).run("out", "{graph: {kind: ring, agents: 12}, rounds: 1500, strategy: "+kind+
			", faults: [{kind: byzantine, agents: [0], attack: constant, scale: 1000}, {kind: crash, agents: [2]}]}", inMemory)
		if !(*s.MSD < -15) {
			t.Errorf("%s ends at %.1f dB", kind, *s.MSD)
		}
	}
}
