package estimate_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/internal/random"
	"github.com/psimesh/psimesh/internal/testkit"
	"github.com/psimesh/psimesh/observer/estimate"
	"github.com/psimesh/psimesh/proto/plan"
)

func sparse(seed uint64, dim int, rho float64) *weights.Matrix {
	return metropolis(randomGraph(seed, 30, 0.12, false), dim, rho)
}

func sectionIV(seed uint64) *network {
	return newNetwork(seed, metropolis(randomGraph(seed, 100, 0.8, false), 1, 0.9), 20, 200, true)
}

func TestInnovationFindsEveryLinkFromOneShortTrial(t *testing.T) {
	for seed := range uint64(10) {
		r := newNetwork(seed, sparse(seed, 5, 1), 15, 1, false).observe(t, 1000)
		wantExact(t, r)
		if r.Estimator != "innovation" || len(r.Changes) > 0 {
			t.Errorf("seed %d: estimator %s, changes %v", seed, r.Estimator, r.Changes)
		}
	}
}

func TestInnovationIsExactWhenNothingIsHidden(t *testing.T) {
	r := newNetwork(1, sparse(1, 2, 1), 30, 1, false).observe(t, 500)
	wantExact(t, r)
	if !r.WeightError.Known || r.WeightError.Value > 1e-8 {
		t.Errorf("the weights are off by %g", r.WeightError.Value)
	}
}

// signedBlocks returns a stable matrix of random blocks on a directed graph, for agents of sizes 1 to 3.
func signedBlocks(seed uint64) *weights.Matrix {
	m := &weights.Matrix{Graph: randomGraph(seed, 14, 0.2, true)}
	for k := range m.Graph.Agents() {
		m.Dims = append(m.Dims, 1+k%3)
	}
	rng := random.NewKey(seed, "blocks").Rand()
	for k, neighbours := range m.Graph.Neighbours {
		row := plan.Row{Blocks: true}
		for _, l := range append([]int{k}, neighbours...) {
			for range m.Dims[k] * m.Dims[l] {
				row.Values = append(row.Values, (0.1+0.1*rng.Float64())*float64(2*rng.IntN(2)-1))
			}
		}
		m.Rows = append(m.Rows, row)
	}
	return m
}

func TestInnovationRecoversSignedDirectedBlocks(t *testing.T) {
	n := newNetwork(2, signedBlocks(2), 8, 100, true)
	n.taps.Taps, n.taps.Estimator = plan.TapsState, "innovation"
	r := n.observe(t, 500)
	wantExact(t, r)
	if !r.WeightError.Known || r.WeightError.Value > 0.03 {
		t.Errorf("the blocks are off by %.3f", r.WeightError.Value)
	}
}

// On unlinked pairs a test's deviates must be standard normal, or its level means nothing.
func TestDeviatesOfUnlinkedPairsAreStandardNormal(t *testing.T) {
	for name, build := range map[string]func(seed uint64) *network{
		"innovation": func(seed uint64) *network { return newNetwork(seed, sparse(seed, 3, 1), 12, 4, false) },
		"blocks": func(seed uint64) *network {
			n := newNetwork(seed, signedBlocks(seed), 8, 4, true)
			n.taps.Taps, n.taps.Estimator = plan.TapsState, "innovation"
			return n
		},
		"lag-difference": func(seed uint64) *network {
			n := newNetwork(seed, sparse(seed, 1, 0.9), 15, 20, true)
			n.taps.Estimator = "lag-difference"
			return n
		},
		"regression": func(seed uint64) *network { return newNetwork(seed, sparse(seed, 1, 0.9), 30, 4, true) },
	} {
		var squares, pairs float64
		for seed := uint64(0); pairs < 1500; seed++ {
			r := build(seed).observe(t, 500)
			for i, p := range r.Result.Pairs {
				// An exact fit has the floor for its error, and no deviate to speak of.
				if !r.Truth[i].Linked && p.StdError > 1e-4 {
					squares += p.Z * p.Z
					pairs++
				}
			}
		}
		if variance := squares / pairs; !(0.8 <= variance && variance <= 1.15) {
			t.Errorf("%s: the deviates have variance %.3f", name, variance)
		}
	}
}

func TestGrangerIsTheLeastSquaresFitWithAConstant(t *testing.T) {
	const taps, rounds = 6, 400
	n := newNetwork(3, sparse(3, 1, 0.9), taps, 1, true)
	n.taps.Estimator = "granger"
	series := mat.NewDense(rounds, taps+1, nil)
	n.spoil = func(round int, psi, _ [][]float64) {
		for tap := range psi {
			psi[tap] = []float64{psi[tap][0] + 1000}
			if row := round - n.taps.FromRound; row >= 0 {
				series.Set(row, tap, psi[tap][0])
				series.Set(row, taps, 1)
			}
		}
	}
	r := n.observe(t, rounds)
	var want mat.Dense
	if err := want.Solve(series.Slice(0, rounds-1, 0, taps+1), series.Slice(1, rounds, 0, taps)); err != nil {
		t.Fatal(err)
	}
	for _, p := range r.Result.Pairs {
		if !(math.Abs(p.Weight-want.At(p.From, p.To)) <= 1e-10) {
			t.Errorf("%d → %d is %g, want %g", p.From, p.To, p.Weight, want.At(p.From, p.To))
		}
	}
}

func TestEveryLaggedEstimatorPartsTheClassesOfSectionIV(t *testing.T) {
	testkit.Slow(t)
	n := sectionIV(1)
	names := []string{"auto", "granger", "granger-symmetric", "one-lag", "residual", "lag-difference"}
	var tomographs []*estimate.Tomograph
	for _, name := range names {
		n.taps.Estimator = name
		tomographs = append(tomographs, n.tomograph(t))
	}
	n.runTo(150, tomographs[0])
	if r := n.score(tomographs[0]); r.Verdict != estimate.Inconclusive || r.FalseLinks.Value > 0 {
		t.Errorf("with %d samples: %s, with %g false links", r.Samples, r.Verdict, r.FalseLinks.Value)
	}
	n.runTo(4150, tomographs...)
	for _, tomograph := range tomographs {
		r := n.score(tomograph)
		wantExact(t, r)
		if math.Abs(r.Gap.Value-0.867) > 0.1 || math.Abs(r.Granger.Bias.Value-1.286) > 0.1 {
			t.Errorf("%s: gap %.3f, and Granger's bias %.3f", r.Estimator, r.Gap.Value, r.Granger.Bias.Value)
		}
		if math.Abs(r.Theorem.Bias-1.325) > 0.02 || math.Abs(r.Theorem.Gap-0.9) > 1e-9 {
			t.Errorf("Theorem 1 gives %+v", r.Theorem)
		}
	}
}

func TestAutoNeedsNoGapOnThePapersModel(t *testing.T) {
	for _, chance := range []float64{0.15, 1} {
		wantExact(t, newNetwork(0, metropolis(randomGraph(0, 30, chance, false), 1, 0.9), 12, 200, true).observe(t, 700))
	}
}

func TestLatentRecoversTheWeightsFromPsiAlone(t *testing.T) {
	n := newNetwork(1, metropolis(randomGraph(1, 14, 0.4, false), 2, 1), 8, 40, false)
	n.taps.Taps = plan.TapsPsi
	r := n.observe(t, 1500)
	wantExact(t, r)
	if r.Estimator != "latent" || r.WeightError.Value > 0.06 || r.Granger.WeightError.Value < 0.2 {
		t.Errorf("%s is off by %.3f, and granger by %.3f", r.Estimator, r.WeightError.Value, r.Granger.WeightError.Value)
	}
}

func TestLatentNoticesDirectedLinksThatItWasNotToldOf(t *testing.T) {
	n := newNetwork(1, metropolis(randomGraph(1, 10, 0.3, true), 2, 1), 6, 40, false)
	n.taps.Taps = plan.TapsPsi
	n.taps.Estimator = "latent"
	n.taps.Directed = false
	if r := n.observe(t, 1500); r.Verdict != estimate.Inconclusive || !strings.Contains(r.Reason, "misfit") {
		t.Error(describe(r))
	}
}

func TestInconclusiveVerdictsNameTheirCause(t *testing.T) {
	empty := metropolis(graph.New(graph.Numbered(12), nil, false), 1, 0.9)
	complete := metropolis(randomGraph(0, 20, 1, false), 1, 0.9)
	for _, c := range []struct {
		name, estimator, reason string
		truth                   *weights.Matrix
		rounds                  int
		spoil                   func(round int, psi, w [][]float64)
	}{
		{"nothing yet", "auto", "no samples", complete, 0, nil},
		{"one round", "granger", "too few samples", complete, 1, nil},
		{"no link, by classes", "granger", "no weight stands out", empty, 300, nil},
		{"no link, by test", "lag-difference", "no link among the taps", empty, 300, nil},
		{"all linked", "granger", "no gap", complete, 300, nil},
		{"constant", "auto", `"3" is constant`, empty, 300, func(_ int, psi, _ [][]float64) { psi[3] = make([]float64, 50) }},
		{"all constant", "lag-difference", `"0" is constant`, empty, 300, func(_ int, psi, _ [][]float64) {
			for tap := range psi {
				psi[tap] = make([]float64, 50)
			}
		}},
		{"duplicate", "auto", `"5" has no noise of its own`, empty, 300, func(_ int, psi, _ [][]float64) { psi[5] = psi[2] }},
		{"always silent", "auto", "too seldom", empty, 300, func(_ int, psi, _ [][]float64) { psi[5] = nil }},
		{"all silent", "auto", "too few samples", empty, 300, func(_ int, psi, _ [][]float64) { clear(psi) }},
	} {
		n := newNetwork(4, c.truth, 10, 50, true)
		n.taps.Estimator, n.spoil = c.estimator, c.spoil
		r := n.observe(t, c.rounds)
		if r.Verdict != estimate.Inconclusive || !strings.Contains(r.Reason, c.reason) || r.Links > 0 {
			t.Errorf("%s: %d links; %s: %s", c.name, r.Links, r.Verdict, r.Reason)
		}
		if _, err := json.Marshal([]any{r, r.Result}); err != nil {
			t.Errorf("%s: %v", c.name, err)
		}
	}
}

func TestTheSamplesSaidToBeNeededSuffice(t *testing.T) {
	testkit.Slow(t)
	n := sectionIV(2)
	tomograph := n.tomograph(t)
	n.runTo(650, tomograph)
	early := n.score(tomograph)
	if early.Verdict != estimate.Inconclusive || early.SamplesNeeded <= early.Samples || early.SamplesNeeded > 1e6 {
		t.Fatalf("with %d samples: %s, and %d are needed", early.Samples, early.Verdict, early.SamplesNeeded)
	}
	n.runTo(55+early.SamplesNeeded/200, tomograph)
	wantExact(t, n.score(tomograph))
}

func TestGapsSilenceAndGarbageBringNoFalseLink(t *testing.T) {
	n := newNetwork(5, sparse(5, 2, 1), 12, 10, false)
	n.spoil = func(round int, psi, w [][]float64) {
		if round >= 1500 {
			psi[2], w[2] = nil, nil
		}
		if round%97 == 0 {
			psi[7] = append([]float64{[]float64{math.NaN(), math.Inf(1), 1e300}[round%3]}, psi[7][1:]...)
		}
	}
	tomograph := n.tomograph(t)
	for n.round < 2500 {
		n.runTo(n.round+45, tomograph)
		n.runTo(n.round + 5)
	}
	r := n.score(tomograph)
	wantExact(t, r)
	if r.SkippedRounds < 150 {
		t.Errorf("only %d rounds are counted as skipped", r.SkippedRounds)
	}
}

func TestAPairKnownInOneOrderOnlyIsInconclusive(t *testing.T) {
	tomograph, err := estimate.NewTomograph(plan.Observer{
		Names: []string{"exact", "noisy"}, Dims: []int{1, 1}, Trials: 1,
		Taps: plan.TapsState, Adapts: true, Estimator: estimate.Auto, Level: 0.001,
	})
	if err != nil {
		t.Fatal(err)
	}
	// The first tap's step has no noise, but its ψ has that of a hidden neighbour.
	noise := rand.New(rand.NewPCG(1, 2))
	var exact, noisy float64
	for round := 1; round <= 2000; round++ {
		a, b, hidden := 0.9*exact, 0.9*noisy+noise.NormFloat64(), noise.NormFloat64()
		exact = (a + b + hidden) / 3
		noisy = (a + 2*b) / 3
		tomograph.Add(round, [][]float64{{a}, {b}}, [][]float64{{exact}, {noisy}})
	}
	if r := tomograph.Result(); r.Verdict != estimate.Inconclusive || r.Reason == "" || r.Pairs[0].Samples != 0 || r.Pairs[1].Samples == 0 {
		t.Errorf("got %+v", r.Estimate)
	}
}
