package latent

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// smallNetwork returns a network with two taps and three hidden agents, and a spectrum that it does not fit.
func smallNetwork() (*network, []band) {
	rng := rand.New(rand.NewPCG(3, 4))
	x := &network{agents: 5, taps: 2, parameters: make([]float64, triangle(5)+7)}
	for p := range x.parameters {
		x.parameters[p] = 0.15 * rng.NormFloat64()
	}
	return x, newBands(Autoregression{
		Lags:  [][][]float64{{{0.5, 0.2}, {-0.1, 0.3}}, {{0.1, 0}, {0.05, -0.2}}},
		Noise: [][]float64{{1, 0.3}, {0.3, 2}}, Samples: 1000,
	})
}

func moved(x *network, bands []band, parameter int, by float64) *network {
	y := &network{agents: x.agents, taps: x.taps, parameters: slices.Clone(x.parameters)}
	y.parameters[parameter] += by
	y.evaluate(bands)
	return y
}

func TestTheGradientMatchesFiniteDifferences(t *testing.T) {
	const h = 1e-6
	x, bands := smallNetwork()
	x.evaluate(bands)
	var s slopes
	s.update(x, bands)
	for p, got := range s.gradient {
		want := (moved(x, bands, p, h).cost - moved(x, bands, p, -h).cost) / (2 * h)
		if !(math.Abs(got-want) < 1e-4) {
			t.Errorf("parameter %d: got %g, want %g", p, got, want)
		}
	}
}

// Where the network fits exactly, Fisher's information is the Hessian of the cost.
func TestTheInformationMatchesFiniteDifferences(t *testing.T) {
	const h = 1e-6
	x, bands := smallNetwork()
	x.evaluate(bands)
	for f, r := range x.bands {
		bands[f].root = r.factor.adjoint()
	}
	var at, above, below slopes
	at.update(moved(x, bands, 0, 0), bands)
	for p, row := range at.information {
		above.update(moved(x, bands, p, h), bands)
		below.update(moved(x, bands, p, -h), bands)
		for q, got := range row {
			if want := (above.gradient[q] - below.gradient[q]) / (2 * h); !(math.Abs(got-want) < 1e-3) {
				t.Errorf("parameters %d and %d: got %g, want %g", p, q, got, want)
			}
		}
	}
}
