package cost

import (
	"cmp"
	"math"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto/section"
)

// VAR is the autoregression y_n = A y_{n−1} + x_n. An agent publishes y, which
// is its ψ = w + x.
type VAR struct {
	Dim           Sizes         `json:"dim" doc:"the size of an agent's state, or a list with one for each agent"`
	NoiseVariance section.Range `json:"noise_variance" doc:"of the input x: one number, or a range that each agent draws from"`
}

func newVAR() learn.Task { return &VAR{Dim: Sizes{1}, NoiseVariance: section.Range{Low: 1, High: 1}} }

// Autoregressive implements learn.Autoregression.
func (*VAR) Autoregressive() {}

// Validate implements section.Validator.
func (v *VAR) Validate() error { return checkVariance("noise_variance", v.NoiseVariance) }

// Split implements learn.Task.
func (v *VAR) Split(setting learn.Setting) (*learn.Problem, error) {
	dims, err := v.Dim.each(len(setting.Names))
	if err := cmp.Or(v.Validate(), section.Within("dim", err)); err != nil {
		return nil, err
	}
	shards := make([]learn.Shard, len(dims))
	for k, dim := range dims {
		shards[k] = learn.Shard{Dim: dim, Values: []float64{drawFrom(v.NoiseVariance, setting, "noise", k)}}
	}
	describe := func(k int) []float64 { return shards[k].Values }
	return &learn.Problem{Shards: shards, Columns: []string{"noise_variance"}, Describe: describe}, nil
}

// Cost implements learn.Task.
func (*VAR) Cost(shard learn.Shard) (learn.Cost, error) {
	if len(shard.Values) != 1 {
		return nil, errShard
	}
	return whiteNoise{scale: math.Sqrt(shard.Values[0])}, nil
}

type whiteNoise struct{ scale float64 }

func (c whiteNoise) Gradient(s *learn.Step, _, out learn.Mat) error {
	s.Normals(out.V)
	if c.scale != 1 {
		for i := range out.V {
			out.V[i] *= c.scale
		}
	}
	return nil
}
