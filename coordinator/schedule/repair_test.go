package schedule_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/internal/linalg"
	"github.com/psimesh/psimesh/internal/testkit"
	"github.com/psimesh/psimesh/proto/plan"
)

// smooth has signed weights: 20 agents in a row, each linked to the next 4, at rank 3.
func smooth() world {
	var links []graph.Link
	for k := range 20 {
		for l := k + 1; l < min(k+5, 20); l++ {
			links = append(links, graph.Link{From: k, To: l})
		}
	}
	return world{graph: graph.New(graph.Numbered(20), links, false), subspace: &subspace.Laplacian{Rank: 3}, rule: &weights.Optimal{}}
}

// applied returns the full matrix that the agents apply now, and U, over the agents that are up.
func (r *run) applied() (a, u *mat.Dense) {
	dims, state := r.setting.Weights.Dims, r.schedule.At(r.round)
	offsets := subspace.Offsets(dims)
	size := offsets[len(dims)]
	a, u = mat.NewDense(size, size, nil), mat.DenseCopyOf(r.setting.Subspace.InBlocks().Basis)
	for k, spec := range r.specs {
		if slices.Contains(state.Down, k) {
			for i := offsets[k]; i < offsets[k+1]; i++ {
				clear(u.RawRowView(i))
			}
			continue
		}
		row := when(r.latest[k].Row.Values != nil, r.latest[k].Row, spec.Row)
		m := weights.Matrix{Graph: r.setting.Graph, Dims: dims}
		for _, other := range r.specs {
			width := 0
			for _, dim := range append([]int{other.Shard.Dim}, other.NeighbourDims...) {
				width += when(row.Blocks, dim*other.Shard.Dim, 1)
			}
			m.Rows = append(m.Rows, plan.Row{Blocks: row.Blocks, Values: make([]float64, width)})
		}
		m.Rows[k] = row
		own := m.Sparse().Dense()
		if !row.Blocks {
			var full mat.Dense
			full.Kronecker(own, linalg.Identity(dims[k]))
			own = &full
		}
		a.Add(a, own)
		for _, l := range spec.Neighbours {
			missing := slices.Contains(state.Down, l) || slices.Contains(state.Cut, fault.Link{From: l, To: k})
			if missing && mat.Norm(own.Slice(offsets[k], offsets[k+1], offsets[l], offsets[l+1]), 1) != 0 {
				r.Fatalf("in round %d agent %d still weighs agent %d", r.round, k, l)
			}
		}
	}
	return a, u
}

func TestRepairedWeightsKeepTheSubspaceAndNeverExpand(t *testing.T) {
	blocks := overlapping()
	blocks.rule = &weights.Optimal{}
	for name, w := range map[string]world{"metropolis": {}, "signed": smooth(), "blocks": blocks, "projection": overlapping()} {
		for _, repair := range []string{"auto", "local", "redesign"} {
			t.Run(name+"/"+repair, func(t *testing.T) {
				w.coping = fmt.Sprintf(`{"repair":%q}`, repair)
				w.faults = `{"kind":"crash","count":2,"from_round":2,"to_round":3},{"kind":"partition","from_round":3,"to_round":4},{"kind":"delay","rounds":2,"from_round":4,"to_round":6},
					{"kind":"churn","probability":0.2,"downtime":2,"from_round":5,"to_round":9},{"kind":"time-varying","probability":0.3,"from_round":8,"to_round":11}`
				r := w.start(t)
				for round := 1; round <= 12; round++ {
					a, u := r.to(round).applied()
					var au mat.Dense
					au.Mul(a, u)
					var svd mat.SVD
					if !svd.Factorize(a, mat.SVDNone) || svd.Values(nil)[0] > 1+1e-9 || !mat.EqualApprox(&au, u, 1e-10) || !mat.EqualApprox(a, a.T(), 1e-12) {
						t.Fatalf("round %d has weights that expand (%v), miss AU = U or are not symmetric", round, svd.Values(nil)[0])
					}
				}
				for k, change := range r.latest {
					if change.Row.Values != nil || change.Optimum != nil || change.Unheard != nil || change.Down {
						t.Errorf("agent %d is left with %+v", k, change)
					}
				}
			})
		}
	}
}

func TestErrorsAreMeasuredFromTheSurvivorsOptimum(t *testing.T) {
	for _, w := range []world{{}, smooth()} {
		w.strategy, w.faults = `{"kind":"exact-diffusion"}`, `{"kind":"crash","agents":["0","7"]}`
		r := w.start(t).to(8000)
		// For these costs the optimum is the least-squares fit of the survivors' targets.
		var rows, targets, estimates []float64
		for k, spec := range r.specs {
			if k != 0 && k != 7 {
				rows = append(rows, r.setting.Subspace.Basis.RawRowView(k)...)
				targets = append(targets, spec.Shard.Target[0])
				estimates = append(estimates, r.machines[k].Estimate().V[0])
			}
		}
		u := mat.NewDense(len(targets), len(rows)/len(targets), rows)
		var z, fit mat.VecDense
		testkit.NoError(t, z.SolveVec(u, mat.NewVecDense(len(targets), targets)))
		fit.MulVec(u, &z)
		if !mat.EqualApprox(&fit, mat.NewVecDense(len(estimates), estimates), 1e-8) || !(r.decibels(8000, 8000) <= -160) {
			t.Errorf("the survivors end at %v with an error of %.0f dB, want %v", estimates, r.decibels(8000, 8000), fit.RawVector().Data)
		}
	}
}

func TestAOneWayCutKeepsWhatEachStrategyConserves(t *testing.T) {
	for _, w := range []world{{strategy: `{"kind":"push-sum"}`, rule: &weights.OutDegree{}}, {strategy: `{"kind":"exact-diffusion"}`}, {strategy: `{"kind":"gradient-tracking"}`}, {}} {
		w.faults = `{"kind":"cut","links":[["0","1"],["2","4"]],"direction":"out"},{"kind":"crash","agents":["6"]}`
		a, u := w.start(t).to(1).applied()
		var left mat.Dense
		left.Mul(a.T(), u)
		if !mat.EqualApprox(&left, u, 1e-12) {
			t.Errorf("%s: the columns no longer sum to 1", w.strategy)
		}
	}
}

func TestRulesByRankDoNotSeeNeighboursThatAreGone(t *testing.T) {
	for coping, want := range map[string]int{"": 3, `{"repair":"off"}`: 4} {
		heard := world{strategy: spying, coping: coping, faults: `{"kind":"crash","agents":["1"],"from_round":2}`}.start(t).spied(2)
		if len(heard[1][0]) != 4 || len(heard[2][0]) != want {
			t.Errorf("with coping %q an agent hears %d and then %d neighbours, want 4 and %d", coping, len(heard[1][0]), len(heard[2][0]), want)
		}
	}
}

func TestOwnPsiStandsInAtTheRightCoordinateOfABlock(t *testing.T) {
	w := overlapping()
	w.faults = `{"kind":"loss","probability":1}`
	for k, m := range w.start(t).to(400).machines {
		for d, v := range m.Estimate().V {
			near(t, "an agent that hears nobody", v, float64((k*k+3*d)%7)-2.5, 1e-9)
		}
	}
}

func TestSurvivorsWithoutValidWeightsAreNamedAndStayStable(t *testing.T) {
	for faults, want := range map[string]string{
		`{"kind":"crash","agents":["1","2"]}`:       `no valid weights exist for agent "0"`,
		`{"kind":"crash","agents":["9","10","11"]}`: `no valid weights were found for agents "0", "1"`,
	} {
		w := smooth()
		w.faults = faults
		r := w.start(t).to(500)
		if lines := strings.Join(r.report().Lines(), "\n"); !strings.Contains(lines, want) || !(r.decibels(500, 500) <= r.decibels(1, 1)+10) {
			t.Errorf("the error goes from %.0f to %.0f dB, and the report says:\n%s\nwant %q", r.decibels(1, 1), r.decibels(500, 500), lines, want)
		}
	}
}

func TestSignedWeightsStayStableOnlyBecauseAgentsCope(t *testing.T) {
	if testing.Short() {
		t.Skip("twelve long runs")
	}
	for _, faults := range []string{
		`{"kind":"delay","rounds":1}`,
		`{"kind":"delay","rounds":10}`,
		`{"kind":"loss","probability":0.2,"burst":200}`,
		`{"kind":"straggler","agents":["3","9","15"]}`,
		`{"kind":"byzantine","agents":["0","7","13"],"attack":"nan"}`,
		`{"kind":"time-varying","probability":0.2,"every":200}`,
	} {
		w := smooth()
		w.faults = faults
		w.trials = 2
		w.lms = `{"kind":"lms","dim":2,"target":{"kind":"smooth"}}`
		coping := w.start(t).to(1500).decibels(1200, 1500)
		w.coping = `{"repair":"off","damping":"off"}`
		if bare := w.start(t).to(1500).decibels(1200, 1500); !(coping <= -20) || bare < 0 {
			t.Errorf("%s ends at %.1f dB with coping and %.1f dB without", faults, coping, bare)
		}
	}
}

func TestEverybodyMayBeDown(t *testing.T) {
	w := smooth()
	w.faults = `{"kind":"crash","count":20,"from_round":2,"to_round":3}`
	if r := w.start(t).to(5); r.report().Faults[0].During != nil || r.report().Faults[0].After == nil {
		t.Errorf("got %q", r.report().Lines())
	}
}

func TestASplitIsReportedAndDrainsNoMass(t *testing.T) {
	// Agents 0 and 1 only send to the others from now on.
	w := world{faults: `{"kind":"cut","links":[["0","2"],["0","6"],["0","7"],["1","2"],["1","3"],["1","7"]],"direction":"in"}`}
	for _, w.strategy = range []string{"", `{"kind":"push-sum"}`} {
		r := w.start(t).to(2000)
		if lines := strings.Join(r.report().Lines(), "\n"); !strings.Contains(lines, "form 2 parts") {
			t.Errorf("the report says:\n%s", lines)
		}
		// The two have targets of −2.5 and −1.5.
		near(t, "the mean of the two", (r.machines[0].Estimate().V[0]+r.machines[1].Estimate().V[0])/2, -2, 1e-9)
	}
}

func TestPushSumBearsChurnOnADirectedRing(t *testing.T) {
	var links []graph.Link
	for _, link := range wheel(12).Links() {
		links = append(links, when(link.To-link.From <= 2, link, graph.Link{From: link.To, To: link.From}))
	}
	w := world{graph: graph.New(graph.Numbered(12), links, true), rule: &weights.OutDegree{}, strategy: `{"kind":"push-sum"}`, faults: `{"kind":"churn","probability":0.01}`}
	// No agent can be further from the optimum than the targets are apart.
	r := w.start(t).to(2000)
	if peak, last := *r.report().Faults[0].Peak, r.decibels(2000, 2000); !(max(peak, last) <= 15) { // the peak passes over NaN
		t.Errorf("the error reaches %.0f dB, and ends at %.0f dB", peak, last)
	}
}

func TestNaNDoesNotOutlastItsWindowInACodec(t *testing.T) {
	for _, codec := range []string{quantised, `{"kind":"top-k","share":0.5}`} {
		w := world{codec: codec, faults: `{"kind":"byzantine","agents":["2"],"attack":"nan","from_round":5,"to_round":9}`}
		clean := world{codec: codec}.start(t).to(300).decibels(300, 300)
		near(t, "the error in dB", w.start(t).to(300).decibels(300, 300), clean, 0.1)
	}
}
