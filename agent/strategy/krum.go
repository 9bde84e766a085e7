package strategy

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
)

// Krum of Blanchard et al. adapts, and scores each of the n vectors that an agent has, its own among them, by the
// summed squared distances to its n − f − 2 nearest. The agent takes the mean of those with the lowest scores.
type Krum struct {
	robust
	Liars int `json:"liars" min:"0" max:"1000000" doc:"f, the most liars among any agent's neighbours"`
	Keep  int `json:"keep" min:"1" doc:"how many of the best vectors are averaged, up to all but f"`
}

// Check implements learn.Checker.
func (k *Krum) Check(n learn.Network) error {
	if need := 2*k.Liars + 2; n.FewestNeighbours < need {
		return fmt.Errorf("krum needs every agent to have %d neighbours to outvote %d, and one has %d; use a denser graph", need, k.Liars, n.FewestNeighbours)
	}
	return checkUnweighted("krum", n)
}

// Learner implements learn.Strategy.
func (k *Krum) Learner(agent learn.Agent) (learn.Learner, error) {
	return &krumLearner{Krum: k, Agent: agent}, nil
}

type krumLearner struct {
	*Krum
	learn.Agent
	vectors []learn.Mat // scratch, like order
	order   []int
}

func (l *krumLearner) Send(s *learn.Step, out []learn.Mat) error {
	return l.Adapt(s, l.Cost, l.W, out[0])
}

func (l *krumLearner) Combine(s *learn.Step, in learn.Inbox) error {
	n := in.Len() + 1
	nearest, kept := n-l.Liars-2, min(l.Keep, n-l.Liars)
	if nearest < 1 { // faults have left too few to judge by
		l.W.Copy(in.Own(0))
		return nil
	}
	vectors, order, distances := append(l.vectors[:0], in.Own(0)), append(l.order[:0], 0), s.Scratch(n*n)
	clear(distances.V)
	for i := 1; i < n; i++ {
		psi, _ := in.From(i-1, 0)
		for j, other := range vectors {
			squaredDistances(distances.Row(i*n+j), psi, other)
			copy(distances.Row(j*n+i), distances.Row(i*n+j))
		}
		vectors = append(vectors, psi)
		order = append(order, i)
	}
	l.vectors, l.order = vectors, order
	clear(l.W.V)
	scores, row := s.Scratch(n).V[:n], s.Scratch(n).V[:n]
	for lane := range s.Lanes {
		for i := range scores {
			for j := range row {
				row[j] = distances.Row(i*n + j)[lane]
			}
			slices.Sort(row)
			scores[i] = 0
			for _, distance := range row[1 : 1+nearest] {
				scores[i] += distance
			}
		}
		slices.SortFunc(order, func(i, j int) int { return cmp.Or(cmp.Compare(scores[i], scores[j]), i-j) })
		for _, i := range order[:kept] {
			for at := lane; at < len(l.W.V); at += s.Lanes {
				l.W.V[at] += vectors[i].V[at] / float64(kept)
			}
		}
	}
	return nil
}
