package theory

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/internal/testkit"
)

// lasso is ‖Xw − y‖²/2 + l1·‖w‖₁.
type lasso struct {
	learn.Cost
	x  *mat.Dense
	y  *mat.VecDense
	l1 float64
}

func (c lasso) residual(w []float64) *mat.VecDense {
	var r mat.VecDense
	r.MulVec(c.x, mat.NewVecDense(len(w), w))
	r.SubVec(&r, c.y)
	return &r
}

func (c lasso) ExpectedGradient(w, out []float64) {
	mat.NewVecDense(len(out), out).MulVec(c.x.T(), c.residual(w))
}

func (c lasso) Penalty() learn.Penalty { return learn.Penalty{L1: c.l1, Entries: c.x.RawMatrix().Cols} }

// The objective is convex, so a point that no small move within the subspace improves is its minimiser.
func TestNoMoveImprovesThePenalisedMinimiser(t *testing.T) {
	const agents, dim = 6, 8
	g := testkit.Must(graph.Build(&graph.Path{Size: graph.Size{Agents: agents}}, graph.Setting{}))
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 1))
		normals := func(n int) []float64 {
			x := make([]float64, n)
			for i := range x {
				x[i] = random.NormFloat64()
			}
			return x
		}
		o := Objective{Subspace: testkit.Must((&subspace.Laplacian{Rank: 1 + int(seed%3)}).Build(subspace.Setting{Graph: g, Dims: slices.Repeat([]int{dim}, agents)}))}
		rows := 1 + int(seed%2)*9 // with one each, there are fewer rows than features
		for range agents {
			o.Costs = append(o.Costs, lasso{x: mat.NewDense(rows, dim, normals(rows*dim)), y: mat.NewVecDense(rows, normals(rows)), l1: 0.2 * math.Sqrt(float64(rows))})
			o.Shares = append(o.Shares, 0.5+random.Float64())
		}
		value := func(w []float64) (sum float64) {
			for k, cost := range o.Costs {
				c, own := cost.(lasso), w[k*dim:][:dim]
				sum += o.Shares[k] * (math.Pow(c.residual(own).Norm(2), 2)/2 + c.l1*floats.Norm(own, 1))
			}
			return sum
		}
		best := slices.Concat(testkit.Must(o.Minimiser(t.Context()))...)
		if !slices.ContainsFunc(best, func(v float64) bool { return math.Abs(v) < 1e-10 }) {
			t.Errorf("seed %d: no entry is 0, so the penalty is not tested", seed)
		}
		for range 300 {
			z, move := normals(o.Subspace.Dimension()), make([]float64, len(best))
			for i := range z {
				z[i] *= 1e-6 * float64(random.IntN(8)/7) // few at a time, since most moves cross a kink
			}
			o.Subspace.Expand(move, z)
			floats.Add(move, best)
			if gain := value(best) - value(move); gain > 1e-12 {
				t.Fatalf("seed %d: a move gains %g", seed, gain)
			}
		}
	}
}

func TestLeapsFollowTheRecursionRoundByRound(t *testing.T) {
	g := testkit.Must(graph.Build(&graph.Ring{Size: graph.Size{Agents: 6}, Reach: 1}, graph.Setting{}))
	for _, recursion := range []Recursion{ATC, CTA, DGD} {
		m := complete(split(g, lms(true, 3), &subspace.Consensus{}, nil), g, &weights.Metropolis{Rho: 1}, 0.001)
		m.Recursion = recursion
		const rounds = 8000
		curve := PredictCurve(m, rounds, 1)
		if len(curve) == 0 || len(curve) > rounds/4 {
			t.Fatalf("the curve has %d points", len(curve))
		}
		c := newRecursion(m.regression())
		state := c.start()
		for round := 1; round <= rounds; round++ {
			want, _ := meanErrors(c.round(state, c.square()))
			if got, _ := curve.At(float64(round)); !(math.Abs(decibels(got/want)) < 0.05) {
				t.Fatalf("recursion %d, round %d: %g, want %g", recursion, round, got, want)
			}
		}
	}
}
