package curve

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/psimesh/psimesh/proto/plan"
)

func sample(agent, round, rounds int, fromOptimum ...float64) []float64 {
	s := make(plan.Sample, plan.SampleSize(len(fromOptimum)))
	s[plan.SampleAgent] = float64(agent)
	s[plan.SampleRound] = float64(round)
	s[plan.SampleOptimumRounds] = float64(rounds)
	sums, _ := s.Sums()
	copy(sums, fromOptimum)
	return s
}

func TestAPointIsTheMeanOverTrialsInAnyOrderOfArrival(t *testing.T) {
	const agents, trials = 7, 5
	random := rand.New(rand.NewPCG(1, 0))
	var samples [][]float64
	perTrial := make([]float64, trials)
	for agent := range agents {
		squares := make([]float64, trials)
		for i := range squares {
			squares[i] = math.Exp(5 * random.NormFloat64())
			perTrial[i] += squares[i] / agents
		}
		samples = append(samples, sample(agent, 1, 1, squares...))
	}
	mean, deviation := stat.MeanStdDev(perTrial, nil)
	var first Point
	for i := range 20 {
		random.Shuffle(agents, func(a, b int) { samples[a], samples[b] = samples[b], samples[a] })
		b := NewBuilder(agents, trials, nil)
		b.Add(slices.Concat(samples...))
		b.Through(1)
		p := b.Curve()[0]
		if i == 0 {
			first = p
		}
		if p.MSD != first.MSD || math.Abs(p.MSD/mean-1) > 1e-12 || !(math.Abs(p.StdError*math.Sqrt(trials)/deviation-1) <= 1e-12) || !math.IsNaN(p.MSDTarget) {
			t.Fatalf("%+v, want %v ± %v as at first, %v", p, mean, deviation/math.Sqrt(trials), first.MSD)
		}
	}
}

// With an error equal to the round, every mean is known.
func TestALongCurveIsThinnedAndLosesNoRound(t *testing.T) {
	const last = 100_003
	b, sum, rounds := NewBuilder(1, 1, nil), 0.0, 0
	for round := 1; round <= last; round++ {
		sum = sum + float64(round)
		rounds++
		if round%plan.Window(round) == 0 || round == last {
			b.Add(sample(0, round, rounds, sum))
			b.Through(round)
			sum, rounds = 0, 0
		}
	}
	b.Finish(last)
	c := b.Curve()
	if whole, _ := c.Mean(1, last); len(c) > 15_000 || c[4095].Round != 4096 || c.Rounds() != last || whole != (last+1)/2 {
		t.Errorf("%d points up to round %d, with the mean %v", len(c), c.Rounds(), whole)
	}
	if steady, _ := c.Steady(); !(math.Abs(steady/(0.9*last)-1) <= 1e-4) {
		t.Errorf("the last fifth has the mean %v", steady)
	}
	if kept := c.Through(last); kept.Rounds() != 100_000 {
		t.Errorf("a checkpoint keeps the curve to round %d, which cuts a window", kept.Rounds())
	}
}

func TestDivergenceIsToldFromALargeError(t *testing.T) {
	for _, c := range []struct {
		name      string
		msd       func(round float64) float64
		blownUp   int
		exploding bool
	}{
		{"decay", func(r float64) float64 { return math.Pow(0.9, r) }, 0, false},
		{"a large level", func(r float64) float64 { return min(math.Pow(10, r), 1e8) }, 0, false},
		{"a late jump", func(r float64) float64 { return 1 + 1e6*math.Floor(r/950) }, 0, false},
		{"slow growth", func(r float64) float64 { return math.Pow(1.01, r) }, 0, true},
		{"fast growth", func(r float64) float64 { return math.Pow(2, r-1) }, 35, true},
	} {
		var curve Curve
		for round := 1; round <= 1000; round++ {
			curve = append(curve, Point{Round: round, Rounds: 1, MSD: c.msd(float64(round))})
		}
		if blownUp, exploding := curve.BlownUp(0, 1), curve.Exploding(1); blownUp != c.blownUp || exploding != c.exploding {
			t.Errorf("%s: blown up at %d, exploding %v", c.name, blownUp, exploding)
		}
	}
}
