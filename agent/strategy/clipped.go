package strategy

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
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
	return &clippedLearner{ClippedGossip: c, Agent: agent}, nil
}

type clippedLearner struct {
	*ClippedGossip
	learn.Agent
	weights []float64 // scratch, like order
	order   []int
}

func (l *clippedLearner) Send(s *learn.Step, out []learn.Mat) error {
	return l.Adapt(s, l.Cost, l.W, out[0])
}

func (l *clippedLearner) Combine(s *learn.Step, in learn.Inbox) error {
	own, distances := in.Own(0), s.Scratch(in.Len())
	l.weights, l.order = l.weights[:0], l.order[:0]
	heaviest := 0.0
	for i := range in.Len() {
		psi, _ := in.From(i, 0)
		squaredDistances(distances.Row(i), psi, own)
		l.weights = append(l.weights, in.Weight(i).Scalar)
		l.order = append(l.order, i)
		heaviest = max(heaviest, l.weights[i])
	}
	radii := l.squaredRadii(s, distances, 2*cmp.Or(l.Delta, heaviest))
	l.W.Copy(own)
	for i, weight := range l.weights {
		psi, _ := in.From(i, 0)
		for lane, distance := range distances.Row(i) {
			if distance == 0 || math.IsInf(distance, 1) {
				continue
			}
			factor := weight * min(1, math.Sqrt(radii[lane]/distance))
			for at := lane; at < len(own.V); at += own.Lanes {
				l.W.V[at] += float64(factor * (psi.V[at] - own.V[at]))
			}
		}
	}
	return nil
}

// squaredRadii returns τ² for each trial.
func (l *clippedLearner) squaredRadii(s *learn.Step, distances learn.Mat, aside float64) []float64 {
	const slack = 1e-9 // for rounding in the sum of the weights
	radii, order := s.Scratch(1).V, l.order
	for lane := range radii {
		slices.SortFunc(order, func(i, j int) int { return cmp.Or(cmp.Compare(distances.Row(j)[lane], distances.Row(i)[lane]), i-j) })
		radii[lane] = 0
		left := aside + slack
		for _, i := range order {
			left -= l.weights[i]
			if left < 0 {
				radii[lane] = distances.Row(i)[lane]
				break
			}
		}
	}
	return radii
}

// squaredDistances writes one for each trial. NaN counts as infinitely far.
func squaredDistances(out []float64, a, b learn.Mat) {
	for lane := range out {
		sum := 0.0
		for at := lane; at < len(a.V); at += a.Lanes {
			sum += float64((a.V[at] - b.V[at]) * (a.V[at] - b.V[at]))
		}
		if math.IsNaN(sum) {
			sum = math.Inf(1)
		}
		out[lane] = sum
	}
}
