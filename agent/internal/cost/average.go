package cost

import (
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto/section"
)

// Average is the consensus problem: agents seek the mean of their starts. Unless
// those come from a file they are standard normal, and the same in every trial.
type Average struct {
	Dim int `json:"dim" min:"1" max:"2000000" doc:"the size of each agent's start"`
}

// Averages implements learn.Averaging.
func (*Average) Averages() {}

// Split implements learn.Task.
func (a *Average) Split(setting learn.Setting) (*learn.Problem, error) {
	if err := checkTotal(len(setting.Names), a.Dim); err != nil {
		return nil, section.Within("dim", err)
	}
	shards := make([]learn.Shard, len(setting.Names))
	for k := range shards {
		start, r := make([]float64, a.Dim), setting.Rand("start", k)
		for d := range start {
			start[d] = r.NormFloat64()
		}
		shards[k] = learn.Shard{Dim: a.Dim, Start: start}
	}
	return &learn.Problem{Shards: shards, CurveEvery: 1}, nil
}

// Cost implements learn.Task.
func (*Average) Cost(shard learn.Shard) (learn.Cost, error) {
	if len(shard.Start) != shard.Dim {
		return nil, errShard
	}
	return flat{start: shard.Start}, nil
}

type flat struct{ start []float64 }

func (flat) Gradient(_ *learn.Step, _, out learn.Mat) error {
	clear(out.V)
	return nil
}

func (c flat) ExpectedGradient(w, out []float64) {
	for d, start := range c.start {
		out[d] = w[d] - start
	}
}
