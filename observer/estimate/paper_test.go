package estimate

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"github.com/psimesh/psimesh/proto/plan"
)

// Two taps share one hidden neighbour. The inverse of their spectrum is then a Schur complement of (I − Az)(I − Az̄).
func TestInverseSpectrumMatchesTheSchurComplement(t *testing.T) {
	const rounds, steps = 400000, 64
	a := [3][3]float64{{0.2, 0.1, 0.4}, {0.1, 0.1, 0.4}, {0.4, 0.4, 0.3}}
	var lagOne, logDeterminant float64
	for step := range steps {
		z := cmplx.Rect(1, 2*math.Pi*float64(step)/steps)
		whole := func(i, j int) float64 {
			sum := -2 * real(z) * a[i][j]
			for k := range a {
				sum += a[i][k] * a[k][j]
			}
			if i == j {
				sum++
			}
			return sum
		}
		lagOne -= real(z) * (whole(0, 1) - whole(0, 2)*whole(2, 1)/whole(2, 2)) / steps
		// By Szegő's formula, the mean logarithm of the hidden agent's entry is that of the determinant of the taps' noise.
		logDeterminant += math.Log(whole(2, 2)) / steps
	}
	// The hidden agent adds the same to all four entries of that noise.
	added := (math.Exp(logDeterminant) - 1) / 2
	want := lagOne * (1 + 2*added) / (1 + added)

	tomograph, err := NewTomograph(plan.Observer{
		Names: []string{"a", "b"}, Dims: []int{1, 1}, Trials: 1, Taps: plan.TapsPsi, Estimator: latentName, Level: 0.001,
	})
	if err != nil {
		t.Fatal(err)
	}
	rng := rand.New(rand.NewPCG(1, 2))
	var y [3]float64
	for round := range rounds {
		before := y
		for i, row := range a {
			y[i] = row[0]*before[0] + row[1]*before[1] + row[2]*before[2] + rng.NormFloat64()
		}
		tomograph.Add(round, [][]float64{y[:1], y[1:2]}, nil)
	}
	views, _ := tomograph.long.views(tomograph.long.allPools(tomograph.present), false)
	if got := inverseSpectrum(views[0])(0, 1); math.Abs(got.Weight-want) > 4*got.StdError {
		t.Errorf("got %.4f ± %.4f, want %.4f", got.Weight, got.StdError, want)
	}
}
