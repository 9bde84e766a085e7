package strategy

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/agent/internal/lockstep"
	"github.com/psimesh/psimesh/agent/learn"
)

// dense holds the textbook recursions over whole matrices, a row for each agent.
type dense struct {
	lockstep.Setup
	trial int
}

const mu = 0.1

func (d dense) zero() *mat.Dense { return mat.NewDense(len(d.Shards), d.Shards[0].Dim, nil) }

func (d dense) gradient(w *mat.Dense, round, draw int) *mat.Dense {
	g := d.zero()
	for k, shard := range d.Shards {
		z := learn.NewMat(shard.Dim, trials)
		(&learn.Step{Seed: d.Program.Seed, Agent: k, Round: round, Draw: draw}).Normals(z.V)
		for i := range shard.Dim {
			g.Set(k, i, shard.Values[i]*(w.At(k, i)-shard.Target[i])+noise*z.Row(i)[d.trial])
		}
	}
	return g
}

func (d dense) adapt(w *mat.Dense, round int) *mat.Dense {
	return plus(w, -mu, d.gradient(w, round, 0))
}

// mix applies scalar weights to the rows, and block weights to the rows stacked.
func (d dense) mix(x *mat.Dense) *mat.Dense {
	size, _ := d.Weights.Dims()
	var product mat.Dense
	product.Mul(d.Weights, mat.NewDense(size, len(x.RawMatrix().Data)/size, x.RawMatrix().Data))
	return mat.NewDense(len(d.Shards), x.RawMatrix().Cols, product.RawMatrix().Data)
}

func plus(x *mat.Dense, a float64, y *mat.Dense) *mat.Dense {
	var sum mat.Dense
	sum.Apply(func(i, j int, v float64) float64 { return v + a*y.At(i, j) }, x)
	return &sum
}

type recursion func(w *mat.Dense, round int) *mat.Dense

func (d dense) atc() recursion {
	return func(w *mat.Dense, i int) *mat.Dense { return d.mix(d.adapt(w, i)) }
}

func (d dense) cta() recursion {
	return func(w *mat.Dense, i int) *mat.Dense { return d.adapt(d.mix(w), i) }
}

func (d dense) dgd() recursion {
	return func(w *mat.Dense, i int) *mat.Dense { return plus(d.mix(w), -mu, d.gradient(w, i, 0)) }
}

func (d dense) tracking() recursion {
	y, last := d.zero(), d.zero()
	return func(w *mat.Dense, i int) *mat.Dense {
		g := d.gradient(w, i, 0)
		y, last = plus(plus(d.mix(y), 1, g), -1, last), g
		return d.mix(plus(w, -mu, y))
	}
}

func (d dense) exact() recursion {
	last := d.zero()
	return func(w *mat.Dense, i int) *mat.Dense {
		psi := d.adapt(w, i)
		phi := plus(plus(psi, 1, w), -1, last)
		last = psi
		return plus(plus(d.zero(), 0.5, phi), 0.5, d.mix(phi))
	}
}

func (d dense) pushSum() recursion {
	x, u := d.zero(), mat.NewDense(len(d.Shards), 1, slices.Repeat([]float64{1}, len(d.Shards)))
	return func(w *mat.Dense, i int) *mat.Dense {
		x, u = d.mix(plus(x, -mu, d.gradient(w, i, 0))), d.mix(u)
		w.Apply(func(k, _ int, v float64) float64 { return v / u.At(k, 0) }, x)
		return w
	}
}

func ranked(combine func(sorted []float64) float64) func(dense) recursion {
	return func(d dense) recursion {
		return func(w *mat.Dense, i int) *mat.Dense {
			psi := d.adapt(w, i)
			w.Apply(func(k, j int, _ float64) float64 {
				var values []float64
				for l := range d.Shards {
					if d.Weights.At(k, l) != 0 {
						values = append(values, psi.At(l, j))
					}
				}
				slices.Sort(values)
				return combine(values)
			}, w)
			return w
		}
	}
}

func median(x []float64) float64 { return (x[(len(x)-1)/2] + x[len(x)/2]) / 2 }

func trimmedMean(x []float64) (mean float64) {
	dropped := max(1, len(x)*3/10)
	kept := x[dropped : len(x)-dropped]
	for _, v := range kept {
		mean += v / float64(len(kept))
	}
	return mean
}

func local(steps int, size func(round float64) float64) func(dense) recursion {
	return func(d dense) recursion {
		return func(w *mat.Dense, i int) *mat.Dense {
			for draw := range steps {
				w = plus(w, -size(float64(i)), d.gradient(w, i, draw))
			}
			return d.mix(w)
		}
	}
}

func TestStrategiesFollowTheirRecursions(t *testing.T) {
	ring, blocks := lockstep.Circulant(agents, 1), blockWeights()
	for _, c := range []struct {
		name, kind, keys string
		weights          *mat.Dense
		want             func(dense) recursion
	}{
		{"", "atc", "", ring, dense.atc},
		{"", "cta", "", ring, dense.cta},
		{"", "dgd", "", ring, dense.dgd},
		{"", "gradient-tracking", "", ring, dense.tracking},
		{"", "exact-diffusion", "", ring, dense.exact},
		{" blocks", "gradient-tracking", "", blocks, dense.tracking},
		{" blocks", "exact-diffusion", "", blocks, dense.exact},
		{"", "push-sum", "", ringWithChords(), dense.pushSum},
		{"", "median", "", uneven(), ranked(median)},
		{"", "trimmed-mean", "", uneven(), ranked(trimmedMean)},
		{" local steps", "atc", `,"local_steps":3`, ring, local(3, func(float64) float64 { return mu })},
		{" inverse", "atc", `,"schedule":"inverse"`, ring, local(1, func(i float64) float64 { return mu * 100 / (99 + i) })},
		{" inverse-sqrt", "atc", `,"schedule":"inverse-sqrt","decay_rounds":1,"local_steps":2`, ring,
			local(2, func(i float64) float64 { return mu / math.Sqrt(i) })},
		{" halving", "atc", `,"schedule":"halving","decay_rounds":7`, ring,
			local(1, func(i float64) float64 { return mu * math.Pow(2, 1-math.Ceil(i/7)) })},
	} {
		t.Run(c.kind+c.name, func(t *testing.T) {
			setup := setup(c.kind, c.keys, c.weights, noise)
			d := dense{setup, trials - 1}
			network, next, w := lockstep.New(t, setup), c.want(d), d.zero()
			for round := 1; round <= 40; round++ {
				w = next(w, round)
				if gap := lockstep.Distance(network.Run(1).Estimates(d.trial), w); gap > 1e-12 {
					t.Fatalf("round %d is %g from the recursion", round, gap)
				}
			}
			network.CheckRestores(5)
		})
	}
}
