package lockstep

import (
	"errors"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto/plan"
)

// Bowl is the task J_k(w) = Σ_d h_kd (w_d − t_kd)²/2, with white gradient noise.
// A shard's values are h_k, and its target t_k.
type Bowl struct{ Noise float64 }

// Bowls draws shards whose targets lie about 1, some spread apart.
func Bowls(agents, dim int, spread float64) []plan.Shard {
	r := rand.New(rand.NewPCG(1, 2))
	shards := make([]plan.Shard, agents)
	for k := range shards {
		shards[k].Dim = dim
		for range dim {
			shards[k].Values = append(shards[k].Values, 0.5+r.Float64())
			shards[k].Target = append(shards[k].Target, 1+spread*r.NormFloat64())
		}
	}
	return shards
}

// Agreement returns the minimiser of the summed bowls, in a row for each agent.
func Agreement(shards []plan.Shard) *mat.Dense {
	optimum := mat.NewDense(len(shards), shards[0].Dim, nil)
	optimum.Apply(func(_, d int, _ float64) float64 {
		var pull, curvature float64
		for _, shard := range shards {
			pull += shard.Values[d] * shard.Target[d]
			curvature += shard.Values[d]
		}
		return pull / curvature
	}, optimum)
	return optimum
}

// Split implements learn.Task.
func (*Bowl) Split(learn.Setting) (*learn.Problem, error) { return nil, errors.ErrUnsupported }

// Cost implements learn.Task.
func (b *Bowl) Cost(shard learn.Shard) (learn.Cost, error) { return &bowlCost{shard, b.Noise}, nil }

type bowlCost struct {
	learn.Shard
	noise float64
}

func (c *bowlCost) Gradient(s *learn.Step, w, out learn.Mat) error {
	s.Normals(out.V)
	for i, v := range w.V {
		d := i / w.Lanes
		out.V[i] = c.Values[d]*(v-c.Target[d]) + c.noise*out.V[i]
	}
	return nil
}
