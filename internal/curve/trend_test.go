package curve

import (
	"math"
	"math/rand/v2"
	"testing"
)

// drawn returns 2000 rounds of an error, under noise of some dB that lasts about 20 rounds.
func drawn(seed uint64, noiseDB float64, msd func(round float64) float64) Curve {
	const memory = 0.95
	r := rand.New(rand.NewPCG(seed, 0))
	var c Curve
	noise := 0.0
	for round := 1; round <= 2000; round++ {
		noise = memory*noise + math.Sqrt(1-memory*memory)*noiseDB*r.NormFloat64()
		c = append(c, Point{Round: round, Rounds: 1, MSD: msd(float64(round)) * math.Pow(10, noise/10)})
	}
	return c
}

func TestTrendsOfKnownCurves(t *testing.T) {
	floor := func(round float64) float64 { return math.Exp(-round/50) + 1e-3 }
	for name, c := range map[string]struct {
		msd     func(float64) float64
		noiseDB float64
		want    Trend
	}{
		"a floor":        {floor, 0, Level},
		"a noisy floor":  {floor, 1, Level},
		"a creep":        {func(round float64) float64 { return math.Exp(-round / 1e7) }, 0, Falling},
		"a slow fall":    {func(round float64) float64 { return math.Exp(-round / 1000) }, 0.1, Falling},
		"a second fall":  {func(round float64) float64 { return math.Exp(-round/20) + 1e-3*math.Exp(-round/1e4) }, 0, Falling},
		"one over t":     {func(round float64) float64 { return 1 / round }, 0.1, Falling},
		"a random walk":  {func(round float64) float64 { return round }, 0.1, Rising},
		"down, then up":  {func(round float64) float64 { return math.Exp(-round/50) + 1e-4*math.Exp(round/500) }, 0.2, Rising},
		"nobody at last": {func(round float64) float64 { return floor(round) + 0*math.Sqrt(1900-round) }, 0, Unclear},
	} {
		right := 0
		for seed := range uint64(100) {
			if drawn(seed, c.noiseDB, c.msd).Trend(1, false) == c.want {
				right++
			}
		}
		if right < 90 {
			t.Errorf("%s is %s in %d of 100 draws", name, c.want, right)
		}
	}
	if got := drawn(1, 0, floor).Trend(1995, false); got != Unclear {
		t.Errorf("six rounds are %s", got)
	}
}
