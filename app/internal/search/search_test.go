package search

import (
	"math"
	"math/rand/v2"
	"testing"
)

func answer(t *testing.T, scale Scale, seeds int, fails func(seed int, value float64) bool) Answer {
	t.Helper()
	all, err := Run(scale, DefaultPrecision, seeds, func(stage []*Probe) error {
		for _, p := range stage {
			if fails(p.Series, p.Value) {
				p.Failure = "it fails"
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	var each []Seed
	for _, series := range all {
		each = append(each, Seed{Probes: series})
	}
	return Conclude(scale, "", each)
}

func TestTheIntervalHoldsTheMedianAsOftenAsItSays(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, seeds := range []int{3, DefaultSeeds, 20} {
		const searches = 1000
		covered, confidence := 0.0, 0.0
		for range searches {
			thresholds := make([]float64, seeds)
			for i := range thresholds {
				thresholds[i] = 2 * math.Exp(0.5*random.NormFloat64())
			}
			a := answer(t, Scale{Low: 0.01, High: 100}, seeds, func(seed int, value float64) bool { return value > thresholds[seed] })
			confidence = a.Confidence
			if a.Interval[0] <= 2 && 2 <= a.Interval[1] {
				covered++
			}
		}
		if spread := 3 * math.Sqrt(confidence*(1-confidence)/searches); math.Abs(covered/searches-confidence) > spread+0.01 {
			t.Errorf("%d seeds claim %.3f, and cover %.3f", seeds, confidence, covered/searches)
		}
	}
}

func TestVerdicts(t *testing.T) {
	unit := Scale{High: 1}
	for name, c := range map[string]struct {
		scale          Scale
		fails          func(seed int, value float64) bool
		verdict, side  string
		want, accuracy float64
	}{
		"rising":   {unit, func(_ int, v float64) bool { return v > 0.0371 }, Found, "above", 0.0371, 0.0004},
		"falling":  {Scale{Low: -9, High: -1}, func(_ int, v float64) bool { return v < -4.2 }, Found, "below", -4.2, 0.042},
		"at once":  {unit, func(_ int, v float64) bool { return v > 0 }, Found, "above", 0, 1e-4},
		"whole":    {Scale{High: 40, Whole: true}, func(_ int, v float64) bool { return v >= 17 }, Found, "above", 17, 0},
		"few":      {Scale{Low: 1, High: 3, Whole: true}, func(_ int, v float64) bool { return v <= 2 }, Found, "below", 2, 0},
		"never":    {unit, func(int, float64) bool { return false }, AlwaysHolds, "", 0, 0},
		"always":   {unit, func(int, float64) bool { return true }, AlwaysFails, "", 0, 0},
		"one out":  {unit, func(seed int, v float64) bool { return seed > 0 && v > 0.9 }, Unbracketed, "above", 0, 0},
		"by seed":  {unit, func(seed int, _ float64) bool { return seed > 2 }, Unbracketed, "", 0, 0},
		"valley":   {unit, func(_ int, v float64) bool { return v < 0.2 || v > 0.7 }, NotMonotone, "", 0, 0},
		"opposite": {unit, func(seed int, v float64) bool { return (v > 0.5) == (seed > 0) }, NotMonotone, "", 0, 0},
	} {
		a := answer(t, c.scale, DefaultSeeds, c.fails)
		if a.Verdict != c.verdict || a.Fails != c.side || (a.Threshold != nil) != (c.verdict == Found) || a.Threshold != nil && math.Abs(*a.Threshold-c.want) > c.accuracy {
			t.Errorf("%s: %q", name, (&Result{Scale: c.scale, Answers: []Answer{a}}).Rows())
		}
	}
}

func TestScalesKeepTheirUnits(t *testing.T) {
	for text, want := range map[string]string{
		"0,0.9": "0 0.9", "2s, 500ms": "500ms 2s", "0,1m": "0s 1m0s", "1Mbit/s,1e2Mbit/s": "1Mbit/s 100Mbit/s", "1MB/s,500kbit/s": "500kbit/s 8Mbit/s",
	} {
		if s, err := ParseScale(text); err != nil || s.Text(s.Low)+" "+s.Text(s.High) != want {
			t.Errorf("%s gives %+v, %v", text, s, err)
		}
	}
	for _, text := range []string{"1", "1,1", "0,1,2", "a,b", "1Mbit/s,2s", "1,2s", "1,1e999"} {
		if _, err := ParseScale(text); err == nil {
			t.Errorf("%s was taken", text)
		}
	}
}
