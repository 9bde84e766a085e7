package theory

import (
	"context"
	"math"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/internal/testkit"
	"github.com/psimesh/psimesh/proto/section"
)

func geo50() *graph.Graph {
	return testkit.Must((&graph.File{File: "../../weights/testdata/geo50.edges"}).Read(testkit.Files{}))
}

// complete adds the optimum and the weights to a model.
func complete(m Model, g *graph.Graph, rule weights.Rule, step float64) Model {
	m.Optimum, m.StepSize = testkit.Must(Optimum(context.Background(), m.Costs, m.Subspace)), step
	m.Weights = testkit.Must(rule.Build(context.Background(), weights.Setting{Graph: g, Subspace: m.Subspace}))
	m.Properties = weights.Inspect(m.Weights, m.Subspace)
	return m
}

func paper(rank int, rule weights.Rule, step float64) Model {
	g := geo50()
	return complete(split(g, lms(true, 5), &subspace.Laplacian{Rank: rank}, nil), g, rule, step)
}

func decibels(ratio float64) float64 { return 10 * math.Log10(ratio) }

// simulate runs recursion (7) as a dense matrix computation, and returns the
// errors from w* and from w° over the rounds after skip.
func simulate(m Model, lanes, skip, rounds int) (msd, msdTarget float64) {
	a, offsets := m.Weights.Sparse().Dense(), subspace.Offsets(m.Subspace.Dims)
	size, rows := offsets[len(m.Costs)], a.RawMatrix().Rows
	w, psi := learn.NewMat(size, lanes), learn.NewMat(size, lanes)
	step, optimum := learn.Step{Seed: 7, Lanes: lanes}, slices.Concat(m.Optimum...)
	target := slices.Clone(optimum)
	for k, shard := range m.Shards {
		copy(target[offsets[k]:], shard.Target)
	}
	for step.Round = 1; step.Round <= skip+rounds; step.Round++ {
		for k, c := range m.Costs {
			step.Agent = k
			step.Reset()
			if err := c.Gradient(&step, w.Rows(offsets[k], offsets[k+1]), psi.Rows(offsets[k], offsets[k+1])); err != nil {
				panic(err)
			}
		}
		psi.AddScaled(w, -m.StepSize, psi)
		mat.NewDense(rows, len(w.V)/rows, w.V).Mul(a, mat.NewDense(rows, len(w.V)/rows, psi.V))
		for i, v := range w.V {
			if d, e := v-optimum[i/lanes], v-target[i/lanes]; step.Round > skip {
				msd += d * d
				msdTarget += e * e
			}
		}
	}
	samples := float64(lanes * rounds * len(m.Costs))
	return msd / samples, msdTarget / samples
}

// The steps are large, so that the terms beyond the first order count for much.
func TestExactPredictionMatchesSimulation(t *testing.T) {
	g := testkit.Must(graph.Build(&graph.Geometric{Size: graph.Size{Agents: 8}, Radius: 0.8}, graph.Setting{Seed: 2}))
	rough := taskOf("lms", `{"dim": 3, "target": {"kind": "smooth", "tau": 1}}`)
	mixed := taskOf("lms", `{"dim": [2, 1, 2], "target": {"kind": "smooth", "tau": 0}}`)
	ring := graph.New(graph.Numbered(4), []graph.Link{{From: 0, To: 1}, {From: 1, To: 2}, {From: 2, To: 3}, {From: 3, To: 0}}, true)
	triangle := testkit.Must(graph.Build(&graph.Complete{Size: graph.Size{Agents: 3}}, graph.Setting{}))
	basis := testkit.Files{"u.csv": "1,0\n2,1\n0,3\n1,-1\n1,1\n"}
	for name, m := range map[string]Model{
		"signed":     complete(split(g, rough, &subspace.Laplacian{Rank: 2}, nil), g, &weights.Optimal{}, 0.15),
		"projection": complete(split(g, rough, &subspace.Laplacian{Rank: 2}, nil), g, &weights.Projection{}, 0.15),
		"alone":      complete(split(g, rough, &subspace.Consensus{}, nil), g, &weights.Identity{}, 0.08),
		"directed":   complete(split(ring, rough, &subspace.Consensus{}, nil), ring, &weights.OutDegree{}, 0.15),
		"blocks":     complete(split(triangle, mixed, &subspace.File{File: "u.csv"}, basis), triangle, &weights.Optimal{}, 0.15),
	} {
		p := Predict(m)
		msd, msdTarget := simulate(m, 256, p.SettleRounds, 600)
		t.Logf("%s: %+.3f dB and %+.3f dB after %d rounds", name, decibels(msd/p.MSD), decibels(msdTarget/p.MSDTarget), p.SettleRounds)
		if p.Method != Exact || !(math.Abs(decibels(msd/p.MSD)) < 0.06) || !(math.Abs(decibels(msdTarget/p.MSDTarget)) < 0.06) {
			t.Errorf("%s: predicted %+v, measured %g and %g", name, p, msd, msdTarget)
		}
	}
}

func TestOneAgentIsPlainLMS(t *testing.T) {
	g := graph.New([]string{"a"}, nil, false)
	m := complete(split(g, lms(false, 5), &subspace.Consensus{}, nil), g, &weights.Metropolis{Rho: 1}, 0.1)
	r := m.regression()
	want := 0.1 * 5 * r.v[0] / (2 - 0.1*r.h[0]*7)
	for _, p := range []Prediction{r.alone(), r.exact()} {
		if !(math.Abs(p.MSD/want-1) <= 1e-6) {
			t.Errorf("got %g, want %g", p.MSD, want)
		}
	}
	r.StepSize = 1.01 * Predict(m).StableStep
	for _, p := range []Prediction{r.alone(), r.exact()} {
		if p.MSD != 0 || p.Method != "" {
			t.Errorf("an unstable step gave %+v", p)
		}
	}
}

func TestFirstOrderIsTheLimitOfExact(t *testing.T) {
	g := path(3)
	overlap := &subspace.Overlapping{Shared: []subspace.Shared{{Entries: []int{0}}}}
	for _, m := range []Model{paper(3, &weights.Optimal{}, 1e-7), complete(split(g, lms(true, 1, 3, 2), overlap, nil), g, &weights.Optimal{}, 1e-7)} {
		exact := Predict(m)
		closed, rate := m.regression().firstOrder()
		closed.SettleRounds = m.settle(closed.MSD, rate)
		m.Costs = hidden(m.Costs)
		m.stable = exact.StableStep
		sampled := m.firstOrder()
		if !(math.Abs(closed.MSD/exact.MSD-1) <= 1e-3) || !(math.Abs(decibels(sampled.MSD/exact.MSD)) <= 0.25) || sampled.Method != FirstOrder {
			t.Errorf("exact %+v, closed form %+v, sampled %+v", exact, closed, sampled)
		}
		for _, p := range []Prediction{closed, sampled} {
			if ratio := float64(p.SettleRounds) / float64(exact.SettleRounds); ratio < 0.95 || ratio > 1.5 {
				t.Errorf("settles in %d rounds, and exactly in %d", p.SettleRounds, exact.SettleRounds)
			}
		}
	}
}

func TestMiniBatchesWithoutDisagreement(t *testing.T) {
	files, g := regressionTable(), path(4)
	m := complete(split(g, fit("least-squares", 0, 2), &subspace.Consensus{}, files), g, &weights.Projection{}, 0.02)
	p := Predict(m)
	if msd, _ := simulate(m, 128, p.SettleRounds, 1500); p.Method != Linearised || !(math.Abs(decibels(msd/p.MSD)) <= 0.3) {
		t.Errorf("predicted %+v, measured %g", p, msd)
	}
	m.StepSize = 10
	if Predict(m).Method != "" {
		t.Error("a step size that diverges has a prediction")
	}
	m = complete(split(g, fit("least-squares", 0, 0), &subspace.Consensus{}, files), g, &weights.Projection{}, 0.02)
	p = Predict(m)
	if p.MSD != 0 || p.Method != "" || p.SettleRounds == 0 {
		t.Errorf("exact gradients have no first-order error, but got %+v", p)
	}
}

// The first order is 13 dB too low on the first, and has no error at all on the second.
func TestLinearisedPredictionMatchesSimulation(t *testing.T) {
	file := section.File(testkit.Shared(t, "data/tables/heart_scale"))
	for _, c := range []struct {
		agents, batch int
		ridge, step   float64
	}{{20, 4, 0.1, 0.02}, {10, 0, 0.01, 0.3}, {3, 1, 0.1, 0.05}} {
		g := testkit.Must(graph.Build(&graph.Ring{Size: graph.Size{Agents: c.agents}, Reach: 1}, graph.Setting{}))
		task := taskOf("logistic", `{"data": {"file": %q, "split": "dirichlet"}, "scaling": "none", "intercept": false, "ridge": %g, "batch": %s}`, file, c.ridge, batchKey(c.batch))
		m := complete(split(g, task, &subspace.Consensus{}, testkit.Files{}), g, &weights.Metropolis{Rho: 1}, c.step)
		p := Predict(m)
		msd, _ := simulate(m, 16, 3000, 1500)
		t.Logf("%+v: %+.2f dB", c, decibels(msd/p.MSD))
		if p.Method != Linearised || !(math.Abs(decibels(msd/p.MSD)) <= 0.5) {
			t.Errorf("%+v: predicted %+v, measured %g", c, p, msd)
		}
	}
}

func TestSettleRoundsAreNeitherEarlyNorLate(t *testing.T) {
	g := testkit.Must((&graph.File{File: section.File(testkit.Shared(t, "data/graphs/Geant2012.graphml"))}).Read(testkit.Files{}))
	m := complete(split(g, lms(false, 5), &subspace.Consensus{}, nil), g, &weights.Metropolis{Rho: 1}, 0.01)
	if rounds := Predict(m).SettleRounds; rounds < 700 || rounds > 1000 {
		t.Errorf("Geant2012 settles in %d rounds", rounds)
	}
	if rounds := Predict(Model{Properties: weights.Properties{Radius: 0.9}}).SettleRounds; rounds != 44 {
		t.Errorf("an autoregression settles in %d rounds, but 0.9⁸⁸ is the first power below 10⁻⁴", rounds)
	}
}

func TestEstimatedIsCloseToExact(t *testing.T) {
	size := graph.Size{Agents: 150}
	for name, source := range map[string]graph.Source{
		"regular": &graph.Regular{Size: size, Degree: 6}, "geometric": &graph.Geometric{Size: size}, "ring": &graph.Ring{Size: size, Reach: 1},
	} {
		g := testkit.Must(graph.Build(source, graph.Setting{Seed: 1}))
		for at, step := range []float64{1e-4, 1e-2, 0.1} {
			r := complete(split(g, lms(at == 1, 5), &subspace.Consensus{}, nil), g, &weights.Metropolis{Rho: 1}, step).regression()
			got, want := r.large(), r.exact()
			first, _ := r.firstOrder()
			off, offTarget := decibels(got.MSD/want.MSD), decibels(got.MSDTarget/want.MSDTarget)
			t.Logf("%s at %g: %+.2f and %+.2f dB; the first order %+.2f dB", name, step, off, offTarget, decibels(first.MSD/want.MSD))
			if got.Method != Estimated || !(max(math.Abs(off), math.Abs(offTarget)) < 0.2) {
				t.Errorf("%s at %g: got %+v, want %+v", name, step, got, want)
			}
		}
	}
}

func TestLargeDirectedNetworksHaveTheFirstOrderOnlyWhereItHolds(t *testing.T) {
	g := testkit.Must(graph.Build(&graph.Ring{Size: graph.Size{Agents: 2000}, Reach: 5, Directed: true}, graph.Setting{Seed: 1}))
	m := complete(split(g, lms(false, 5), &subspace.Consensus{}, nil), g, &weights.OutDegree{}, 0.01)
	var h, hv float64
	for _, shard := range m.Shards {
		h += shard.Values[0]
		hv += shard.Values[0] * shard.Values[1]
	}
	if p := Predict(m); p.MSD != 0 || p.Method != "" || p.SettleRounds == 0 {
		t.Errorf("agents that are far from agreeing have the prediction %+v", p)
	}
	m.StepSize = 1e-10
	if p, want := Predict(m), 1e-10*5*hv/(2*2000*h); p.Method != FirstOrder || !(math.Abs(p.MSD/want-1) <= 1e-9) {
		t.Errorf("got %+v, want %g", p, want)
	}
}

func BenchmarkPredict50(b *testing.B) {
	m := paper(3, &weights.Optimal{}, 0.01)
	for b.Loop() {
		m.Optimum = testkit.Must(Optimum(context.Background(), m.Costs, m.Subspace))
		Predict(m)
	}
}

func BenchmarkPredict100000(b *testing.B) {
	g := testkit.Must(graph.Build(&graph.Regular{Size: graph.Size{Agents: 100_000}, Degree: 10}, graph.Setting{Seed: 1}))
	m := complete(split(g, lms(false, 5), &subspace.Consensus{}, nil), g, &weights.Metropolis{Rho: 1}, 0.01)
	for b.Loop() {
		m.Optimum = testkit.Must(Optimum(context.Background(), m.Costs, m.Subspace))
		Predict(m)
	}
}

// A lower noise gain is no promise of a lower error, so this counts where the fastest weights win.
func TestLeastErrorHasTheLowerErrorOnMostNetworks(t *testing.T) {
	seeds := uint64(12)
	if os.Getenv("PSIMESH_LARGE") != "" {
		seeds = 300
	}
	for _, tau := range []float64{4, 0} {
		var gains []float64
		for seed := range seeds {
			size := graph.Size{Agents: 15 + int(seed*7%26)}
			g := testkit.Must(graph.Build([]graph.Source{
				&graph.Geometric{Size: size, Radius: 0.5}, &graph.ErdosRenyi{Size: size, Probability: 0.35}, &graph.SmallWorld{Size: size, Degree: 6, Probability: 0.2},
			}[seed%3], graph.Setting{Seed: seed}))
			task := taskOf("lms", `{"dim": 5, "target": {"kind": "smooth", "tau": %g}}`, tau)
			m := split(g, task, &subspace.Laplacian{Rank: 1 + int(seed%4)}, nil)
			if _, err := (&weights.Optimal{}).Build(t.Context(), weights.Setting{Graph: g, Subspace: m.Subspace}); err != nil {
				continue
			}
			fastest := Predict(complete(m, g, &weights.Optimal{}, 0.01))
			least := Predict(complete(m, g, &weights.LeastError{}, 0.01))
			gain := decibels(fastest.MSD / least.MSD)
			if gain < -0.1 {
				t.Logf("seed %d, graph kind %d, rank %d: %.2f dB", seed, seed%3, m.Subspace.Rank(), gain)
			}
			gains = append(gains, gain)
		}
		slices.Sort(gains)
		worse, _ := slices.BinarySearch(gains, 0)
		t.Logf("tau %v: %d networks; gains from %.2f to %.2f dB, median %.2f; worse on %d", tau, len(gains), gains[0], gains[len(gains)-1], gains[len(gains)/2], worse)
		if tau > 0 && !(gains[len(gains)/2] > 0) {
			t.Errorf("the median gain is %.2f dB", gains[len(gains)/2])
		}
	}
}
