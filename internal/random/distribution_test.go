package random

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

const samples = 1 << 20

func sample(fill func([]float64), n int) []float64 {
	out := make([]float64, n)
	fill(out)
	return out
}

// within allows 4.5 standard errors, which a sound generator exceeds once in 150,000 times.
func within(t *testing.T, name string, got, want, stdErr float64) {
	t.Helper()
	if z := (got - want) / stdErr; !(math.Abs(z) < 4.5) {
		t.Errorf("%s is %g, want %g: %.1f standard errors off", name, got, want, z)
	}
}

func TestNormalsMatchDoublePrecisionBoxMuller(t *testing.T) {
	k := NewKey(1, "accuracy")
	got, words := sample(k.Normals, samples), referenceWords(k, samples)
	worst := 0.0
	for i := 0; i < samples; i += 2 {
		radius := math.Sqrt(-2 * math.Log((float64(words[i]>>1)+0.5)/(1<<31)))
		angle := float64(int32(words[i+1]&^3)) / (1 << 31) * math.Pi / 4
		angle = [...]float64{angle, math.Pi - angle, math.Pi/2 - angle, angle - math.Pi/2}[words[i+1]&3]
		miss := math.Hypot(got[i]-radius*math.Cos(angle), got[i+1]-radius*math.Sin(angle))

		// Rounding u to 24 bits moves the radius r by up to 2⁻²⁴/r.
		if limit := 0x1p-22*radius + 0x1p-23/radius; !(miss <= limit) {
			t.Fatalf("pair %d of radius %g is off by %g, limit %g", i/2, radius, miss, limit)
		}
		worst = max(worst, miss)
	}
	t.Logf("largest error %.2g", worst)
}

func TestNormalMomentsAndTails(t *testing.T) {
	const batches = 16
	const n = batches * samples
	var powers [7]float64
	var above, below [7]float64 // by whole part
	out := make([]float64, samples)
	for batch := range batches {
		NewKey(1, "moments").At(0, 0, batch).Normals(out)
		for _, x := range out {
			for p, power := 1, x; p < len(powers); p, power = p+1, power*x {
				powers[p] += power
			}
			if x > 0 {
				above[int(x)]++
			} else {
				below[int(-x)]++
			}
		}
	}
	moments := [...]float64{2: 1, 4: 3, 6: 15, 8: 105, 10: 945, 12: 10395}
	for p := 1; p < len(powers); p++ {
		within(t, "a moment", powers[p]/n, moments[p], math.Sqrt((moments[2*p]-moments[p]*moments[p])/n))
	}
	for whole := range 6 {
		p := distuv.UnitNormal.Survival(float64(whole)) - distuv.UnitNormal.Survival(float64(whole+1))
		within(t, "a count above zero", above[whole], n*p, math.Sqrt(n*p*(1-p)))
		within(t, "a count below zero", below[whole], n*p, math.Sqrt(n*p*(1-p)))
	}
}

func TestKolmogorovSmirnov(t *testing.T) {
	const n = samples / 4
	k := NewKey(1, "fit")
	firstOfEachRound := make([]float64, n)
	for round := range firstOfEachRound {
		k.At(0, 0, round).Normals(firstOfEachRound[round : round+1])
	}
	for name, c := range map[string]struct {
		values []float64
		cdf    func(float64) float64
	}{
		"uniforms":                    {sample(k.Uniforms, n), distuv.UnitUniform.CDF},
		"normals":                     {sample(k.Normals, n), distuv.UnitNormal.CDF},
		"the first normal of a round": {firstOfEachRound, distuv.UnitNormal.CDF},
	} {
		slices.Sort(c.values)
		gap := 0.0
		for i, x := range c.values {
			p := c.cdf(x)
			gap = max(gap, p-float64(i)/n, float64(i+1)/n-p)
		}
		if scaled := gap * math.Sqrt(n); !(scaled < 1.95) { // the 0.1% point
			t.Errorf("%s: √n·D is %.2f", name, scaled)
		}
	}
}

func TestNeighbouringKeysAndPositionsAreIndependent(t *testing.T) {
	const n = samples / 4
	k := NewKey(1, "data")
	x := sample(k.At(1, 2, 3).Normals, n+blockWords)
	streams := map[string][]float64{
		"base": x[:n], "lag 1": x[1:][:n], "lag 2": x[2:][:n], "lag 4": x[4:][:n],
		"next agent":   sample(k.At(2, 2, 3).Normals, n),
		"next draw":    sample(k.At(1, 3, 3).Normals, n),
		"next round":   sample(k.At(1, 2, 4).Normals, n),
		"reverse link": sample(k.At(2, 1, 3).Normals, n),
		"next seed":    sample(NewKey(2, "data").At(1, 2, 3).Normals, n),
		"purpose":      sample(NewKey(1, "loss").At(1, 2, 3).Normals, n),
	}
	// Squares show a shared radius, which leaves the numbers themselves uncorrelated.
	squares := map[string][]float64{}
	for name, values := range streams {
		for _, v := range values {
			squares[name] = append(squares[name], v*v)
		}
	}
	for a := range streams {
		for b := range streams {
			if a < b {
				within(t, a+" with "+b, stat.Correlation(streams[a], streams[b], nil), 0, 1/math.Sqrt(n))
				within(t, a+" with "+b+", squared", stat.Correlation(squares[a], squares[b], nil), 0, 1/math.Sqrt(n))
			}
		}
	}
}
