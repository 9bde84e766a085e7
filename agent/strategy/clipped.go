package strategy

import (
	"cmp"
	"errors"
	"math"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/kernel"
)

// ClippedGossip of He, Karimireddy and Jaggi adapts, and limits how far each neighbour can pull:
//
//	w_k = ψ_k + Σ_l a_kl clip(ψ_l − ψ_k, τ)
//
// The radius τ is the largest distance left once the farthest neighbours, up to a weight of 2δ, are set aside.
type ClippedGossip struct {
	learn.Options
	Delta float64 `json:"delta,omitempty" above:"0" max:"0.5" doc:"δ, the most weight that an agent gives to liars; if not set, the most that it gives one neighbour"`
}

// Share implements learn.Seeker.
func (*ClippedGossip) Share(perron, stepSize float64) float64 { return perron * stepSize }

// Widths implements learn.Strategy.
func (*ClippedGossip) Widths(dim int) []int { return []int{dim} }

// Check implements learn.Checker.
func (c *ClippedGossip) Check(n learn.Network) error {
	switch {
	case !n.Consensus || n.Blocks || n.Signed:
		return errors.New("clipped-gossip needs the consensus subspace, with one number for each weight and none negative; use the metropolis rule")
	case c.Delta == 0 && n.FewestNeighbours < 3:
		return errors.New("clipped-gossip sets two neighbours aside, so an agent with fewer than 3 would hear no one; use a denser graph, or set delta")
	}
	return nil
}

// Learner implements learn.Strategy.
func (c *ClippedGossip) Learner(agent learn.Agent) (learn.Learner, error) {
	return &clippedLearner{ClippedGossip: c, Agent: agent, farthest: make([]int64, agent.W.Lanes), lanes: kernel.NewLaneSet(agent.W.Lanes)}, nil
}

type clippedLearner struct {
	*ClippedGossip
	learn.Agent
	weights  []float64 // scratch, like the rest
	farthest []int64
	lanes    kernel.LaneSet
}

func (l *clippedLearner) Send(s *learn.Step, out []learn.Mat) error {
	return l.Adapt(s, l.Cost, l.W, out[0])
}

func (l *clippedLearner) Combine(s *learn.Step, in learn.Inbox) error {
	own, distances := in.Own(0), s.Scratch(in.Len())
	l.weights = l.weights[:0]
	heaviest := 0.0
	for i := range in.Len() {
		psi, _ := in.From(i, 0)
		kernel.SquaredDistances(distances.Row(i), psi.V, own.V)
		l.weights = append(l.weights, in.Weight(i).Scalar)
		heaviest = max(heaviest, l.weights[i])
	}
	kernel.CopyOrdered(distances.V, distances.V) // NaN counts as infinitely far
	radii := l.squaredRadii(s, distances, 2*cmp.Or(l.Delta, heaviest))
	l.W.Copy(own)
	factors, excess, pulled := s.Scratch(1).V, s.Scratch(1).V, s.Scratch(own.Dim)
	for i, weight := range l.weights {
		psi, _ := in.From(i, 0)
		for lane := range factors {
			factors[lane] = weight
		}
		row := distances.Row(i)
		kernel.AddScaled(excess, radii, -1, row)
		l.lanes.Below(excess, 0)
		for lane := range l.lanes.All() {
			factors[lane] *= math.Sqrt(radii[lane] / row[lane])
		}
		l.pull(factors, psi, own, row, pulled)
	}
	return nil
}

// pull adds factor·(ψ − own) to w, in the trials in which ψ is neither the same nor infinitely far.
func (l *clippedLearner) pull(factors []float64, psi, own learn.Mat, distances []float64, scratch learn.Mat) {
	l.lanes.Below(distances, math.SmallestNonzeroFloat64)
	same := l.lanes.Len()
	l.lanes.Below(distances, math.Inf(1))
	if same == 0 && l.lanes.Len() == len(distances) {
		kernel.AddDifferences(l.W.V, factors, psi.V, own.V)
		return
	}
	clear(l.lanes)
	for lane, distance := range distances {
		l.lanes.AddIf(lane, distance > 0 && !math.IsInf(distance, 1))
	}
	scratch.Copy(l.W)
	kernel.AddDifferences(scratch.V, factors, psi.V, own.V)
	l.lanes.Copy(l.W.V, scratch.V, len(distances))
}

// squaredRadii returns τ² for each trial.
func (l *clippedLearner) squaredRadii(s *learn.Step, distances learn.Mat, aside float64) []float64 {
	const slack = 1e-9 // for rounding in the sum of the weights
	radii, left, rest := s.Scratch(1).V, s.Scratch(1).V, s.Scratch(distances.Dim)
	rest.Copy(distances)
	for lane := range radii {
		radii[lane] = 0
		left[lane] = aside + slack
	}
	for taken, open := 0, len(radii); taken < rest.Dim && open > 0; taken++ {
		kernel.Largest(l.farthest, rest.V)
		for lane, i := range l.farthest {
			if left[lane] < 0 {
				continue
			}
			distance := &rest.V[int(i)*len(radii)+lane]
			left[lane] -= l.weights[i]
			if left[lane] < 0 {
				radii[lane] = *distance
				open--
			}
			*distance = math.NaN()
		}
	}
	return radii
}
