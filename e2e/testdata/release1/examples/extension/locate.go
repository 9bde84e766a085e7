package main

import (
	"math"

	"github.com/psimesh/psimesh/agent/learn"
)

// Locate is the scenario's task section: Huber's loss on readings of a point, with Cauchy noise.
type Locate struct {
	Point []float64 `json:"point" required:"true" doc:"the point to find"`
	Clip  float64   `json:"clip" above:"0" doc:"the error beyond which a reading pulls no harder"`
}

// Split runs on the coordinator, and gives each agent its shard.
func (l *Locate) Split(s learn.Setting) (*learn.Problem, error) {
	shards := make([]learn.Shard, len(s.Names))
	for k := range shards {
		shards[k] = learn.Shard{Dim: len(l.Point), Target: l.Point}
	}
	return &learn.Problem{Shards: shards}, nil
}

// Cost runs on a host. Here all agents have the same cost.
func (l *Locate) Cost(learn.Shard) (learn.Cost, error) { return l, nil }

// Gradient takes one reading in each trial.
func (l *Locate) Gradient(s *learn.Step, w, out learn.Mat) error {
	s.Uniforms(out.V)
	for i, u := range out.V {
		reading := l.Point[i/w.Lanes] + math.Tan(math.Pi*(u-0.5))
		out.V[i] = max(-l.Clip, min(l.Clip, w.V[i]-reading))
	}
	return nil
}
