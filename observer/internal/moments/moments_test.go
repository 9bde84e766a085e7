package moments_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/observer/internal/moments"
)

// The streamed covariance must equal that of the windows written out in full and
// regressed on each group's constant and time, whatever the gaps and drains.
func TestCovarianceEqualsThatOfExplicitWindows(t *testing.T) {
	for seed := range uint64(40) {
		rng := rand.New(rand.NewPCG(seed, 1))
		shape := moments.Shape{
			Channels: 1 + rng.IntN(6), Lags: 1 + rng.IntN(4), Groups: 1 + rng.IntN(3),
			Lanes: []int{1, 3, 37, 500}[seed%4], Trend: seed%3 == 0,
		}
		stream, sums := moments.NewStream(shape), moments.NewSums(shape)
		windows, terms := make([][]float64, shape.Groups), []float64(nil)
		var past [][]float64
		origins := make([]float64, shape.Channels*shape.Groups)
		for i := range origins {
			origins[i] = float64(i)
		}
		for round := range 30 + 1000/shape.Lanes {
			switch rng.IntN(10 + 300/shape.Lanes) {
			case 0:
				stream.Break(sums)
				past = nil
			case 1:
				stream.Drain(sums)
			}
			values := make([]float64, shape.Groups*shape.Channels*shape.Lanes)
			for i := range values {
				values[i] = rng.NormFloat64() + float64(i/shape.Lanes) + 0.01*float64(round)
			}
			stream.Put(0, values, origins)
			stream.Advance(round)
			past = append(past, values)
			if len(past) <= shape.Lags {
				continue
			}
			for lane := range shape.Lanes {
				terms = append(terms, 1, float64(round))
				for group := range windows {
					for v := range shape.Variables() {
						at := (v%shape.Channels*shape.Groups+group)*shape.Lanes + lane
						windows[group] = append(windows[group], past[len(past)-1-v/shape.Channels][at])
					}
				}
			}
		}
		stream.Drain(sums)
		got := moments.Pool(sums)
		want, freedom := explicitCovariance(t, shape, windows, terms)
		if got.Freedom != freedom {
			t.Fatalf("seed %d: freedom %d, want %d", seed, got.Freedom, freedom)
		}
		for i := range shape.Variables() {
			for j := range shape.Variables() {
				if !(math.Abs(got.At(i, j)-want.At(i, j)) < 1e-10) {
					t.Fatalf("seed %d, %+v: entry %d,%d is %g, want %g", seed, shape, i, j, got.At(i, j), want.At(i, j))
				}
			}
		}
	}
}

func explicitCovariance(t *testing.T, shape moments.Shape, windows [][]float64, terms []float64) (*mat.Dense, int) {
	t.Helper()
	n, samples := shape.Variables(), len(terms)/2
	x := mat.Matrix(mat.NewDense(samples, 2, terms))
	if !shape.Trend {
		x = x.(*mat.Dense).Slice(0, samples, 0, 1)
	}
	_, spent := x.Dims()
	total := mat.NewDense(n, n, nil)
	for _, values := range windows {
		var slopes, left, square mat.Dense
		y := mat.NewDense(samples, n, values)
		if err := slopes.Solve(x, y); err != nil {
			t.Fatal(err)
		}
		left.Mul(x, &slopes)
		left.Sub(y, &left)
		square.Mul(left.T(), &left)
		total.Add(total, &square)
	}
	freedom := shape.Groups * (samples - spent)
	total.Scale(1/float64(freedom), total)
	return total, freedom
}

func TestSweepSolvesARegressionAndDeclinesADependentRegressor(t *testing.T) {
	// x0 and x1 have variances 2 and 1 and covariance 1; x2 = x0 + x1; y = 3·x0 − x1 + noise of variance 5.
	cov := [][]float64{{2, 1, 3, 5}, {1, 1, 2, 2}, {3, 2, 5, 7}, {5, 2, 7, 18}}
	table := moments.NewTableau(4, func(i, j int) float64 { return cov[i][j] })
	if rank := table.SweepFirst(3); rank != 2 {
		t.Fatalf("rank %d, want 2", rank)
	}
	for _, c := range []struct {
		i, j int
		want float64
	}{{3, 0, 3}, {3, 1, -1}, {3, 3, 5}, {0, 0, -1}, {0, 1, 1}, {1, 1, -2}} {
		if got := table.At(c.i, c.j); !(math.Abs(got-c.want) <= 1e-12) {
			t.Errorf("entry %d,%d is %g, want %g", c.i, c.j, got, c.want)
		}
	}
}
