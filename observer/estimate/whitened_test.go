package estimate_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/internal/testkit"
	"github.com/psimesh/psimesh/observer/estimate"
	"github.com/psimesh/psimesh/proto/plan"
)

var nullRuns = flag.Int("null-runs", 15, "how many runs measure the share with a false link")

// recorded estimates from next, which returns a row given the time and the rows before, newest first.
func recorded(t *testing.T, o plan.Observer, series, rows int, next func(time int, past [][]float64, i int) float64) *estimate.Result {
	t.Helper()
	o.Names = graph.Numbered(series)
	o.Trials = 1
	o.Taps = plan.TapsPsi
	o.Estimator = estimate.Auto
	o.Recorded = true
	past, taps := make([][]float64, 4), make([][]float64, series)
	for i := range past {
		past[i] = make([]float64, series)
	}
	for range series {
		o.Dims = append(o.Dims, 1)
	}
	tomograph, err := estimate.NewTomograph(o)
	if err != nil {
		t.Fatal(err)
	}
	for time := range rows {
		past = append([][]float64{past[3]}, past[:3]...)
		for i := range series {
			past[0][i] = next(time, past, i)
			taps[i] = past[0][i : i+1]
		}
		tomograph.Add(time, taps, nil)
	}
	return tomograph.Result()
}

func TestIndependentSeriesGiveFalseLinksNoMoreOftenThanTheLevel(t *testing.T) {
	testkit.Slow(t)
	const level = 0.05
	for _, c := range []struct {
		name string
		mean func(time float64, past [][]float64, i int) float64
	}{
		{"white", func(float64, [][]float64, int) float64 { return 0 }},
		{"AR(0.98)", func(_ float64, past [][]float64, i int) float64 { return 0.98 * past[1][i] }},
		{"oscillating", func(_ float64, past [][]float64, i int) float64 { return 1.7*past[1][i] - 0.9*past[2][i] }},
		{"drifting walk", func(_ float64, past [][]float64, i int) float64 { return past[1][i] + 0.1*float64(i) }},
		{"trend", func(time float64, _ [][]float64, i int) float64 { return 1e6 + time*float64(i+1) }},
		{"trend and AR(0.9)", func(time float64, past [][]float64, i int) float64 { return 0.9*past[1][i] + 0.01*time }},
	} {
		for _, rows := range []int{200, 600, 2000} {
			falselyLinked := 0
			for seed := range uint64(*nullRuns) {
				rng := rand.New(rand.NewPCG(seed, uint64(rows)))
				r := recorded(t, plan.Observer{Level: level}, 10, rows, func(time int, past [][]float64, i int) float64 {
					return c.mean(float64(time), past, i) + rng.NormFloat64()
				})
				if len(linksOf(r)) > 0 {
					falselyLinked++
				}
			}
			runs := float64(*nullRuns)
			t.Logf("%-18s %5d rows: %.1f%% of runs have a link", c.name, rows, 100*float64(falselyLinked)/runs)
			if float64(falselyLinked) > 1.2*level*runs+3.5*math.Sqrt(level*runs) {
				t.Errorf("%s, %d rows: %d of %g runs have a link", c.name, rows, falselyLinked, runs)
			}
		}
	}
}

func TestOutliersAndGrowingNoiseMakeNoLinks(t *testing.T) {
	for name, next := range map[string]func(rng *rand.Rand, last float64) float64{
		"lognormal": func(rng *rand.Rand, _ float64) float64 { return math.Exp(rng.NormFloat64()) },
		"cauchy":    func(rng *rand.Rand, last float64) float64 { return 0.5*last + rng.NormFloat64()/rng.NormFloat64() },
		"spikes":    func(rng *rand.Rand, _ float64) float64 { return math.Floor(rng.Float64() + 0.02) },
		"growth": func(rng *rand.Rand, last float64) float64 {
			return max(last, 1) * math.Exp(0.002+0.01*rng.NormFloat64())
		},
	} {
		for seed := range uint64(25) {
			rng := rand.New(rand.NewPCG(seed, 1))
			r := recorded(t, plan.Observer{Level: 0.001}, 10, 2000, func(_ int, past [][]float64, i int) float64 { return next(rng, past[1][i]) })
			if len(linksOf(r)) > 0 {
				t.Errorf("%s, seed %d: %d links", name, seed, len(linksOf(r)))
			}
		}
	}
}

func linksOf(r *estimate.Result) map[[2]int]estimate.Pair {
	links := map[[2]int]estimate.Pair{}
	for _, p := range r.Distinct(&r.Estimate) {
		if p.Linked {
			links[[2]int{p.From, p.To}] = p
		}
	}
	return links
}

func TestWhitenedFindsEachKindOfCouplingWithItsDirectionAndLag(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var shock float64
	r := recorded(t, plan.Observer{Level: 0.001, Directed: true}, 9, 20000, func(time int, past [][]float64, i int) float64 {
		noise := rng.NormFloat64()
		own := 0.6*past[1][i] + 0.001*float64(time*i) + noise
		switch i {
		case 1:
			return own + 0.6*past[1][0]
		case 2: // the end of a chain, which must not be linked to its start
			return own - 0.1*past[1][1]
		case 4:
			return own + 0.3*past[3][3]
		case 5:
			shock = noise
		case 6:
			return own + 0.4*shock
		}
		return own
	})
	links := linksOf(r)
	for pair, want := range map[[2]int]estimate.Pair{
		{0, 1}: {Weight: 0.6, Lag: 1}, {1, 2}: {Weight: -0.1, Lag: 1}, {3, 4}: {Weight: 0.3, Lag: 3},
		{5, 6}: {Weight: 0.371, SameSample: true}, {6, 5}: {Weight: 0.371, SameSample: true},
	} {
		if got := links[pair]; math.Abs(got.Weight-want.Weight) > 0.03 || got.Lag != want.Lag || got.SameSample != want.SameSample {
			t.Errorf("%v: got %+v, want %+v", pair, got, want)
		}
	}
	// Hidden series would explain the late link, and the one within a sample, as well.
	if len(links) != 5 || r.Verdict != estimate.Inconclusive {
		t.Errorf("%d links; %s: %s", len(links), r.Verdict, r.Reason)
	}
}

func TestAHiddenCommonCauseMakesNoLinks(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	var cause float64
	r := recorded(t, plan.Observer{Level: 0.001}, 12, 20000, func(_ int, past [][]float64, i int) float64 {
		if i == 0 {
			cause = 0.8*cause + rng.NormFloat64()
		}
		return 0.3*past[1][i] + (0.5+0.05*float64(i))*cause + rng.NormFloat64()
	})
	if len(linksOf(r)) > 0 || r.Verdict != estimate.Inconclusive {
		t.Errorf("%d links; %s: %s", len(linksOf(r)), r.Verdict, r.Reason)
	}
}

// An outlier in the sender hides one link of two, and leaves the other pairs well measured.
func TestTheResolutionCoversALinkThatAnOutlierHides(t *testing.T) {
	const weight = 0.35
	for _, outlier := range []float64{60, 200} {
		rng := rand.New(rand.NewPCG(1, 1))
		r := recorded(t, plan.Observer{Level: 0.001}, 4, 6000, func(time int, past [][]float64, i int) float64 {
			switch {
			case time == 3000 && i == 0:
				return outlier
			case time == 3001 || i%2 == 0:
				return rng.NormFloat64()
			}
			return weight*past[1][i-1] + rng.NormFloat64()
		})
		if len(linksOf(r)) < 2 && r.Resolution < weight {
			t.Errorf("outlier of %g: %d links; %s", outlier, len(linksOf(r)), r.Reason)
		}
	}
}
