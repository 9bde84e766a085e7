package strategy

import (
	"fmt"
	"math"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/kernel"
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
	return &krumLearner{Krum: k, Agent: agent, best: make([]int64, agent.W.Lanes)}, nil
}

type krumLearner struct {
	*Krum
	learn.Agent
	sorter  kernel.Sorter
	vectors []learn.Mat // scratch, like best
	best    []int64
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
	l.vectors = append(l.vectors[:0], in.Own(0))
	for i := range in.Len() {
		psi, _ := in.From(i, 0)
		l.vectors = append(l.vectors, psi)
	}
	merits := l.merits(s, nearest)
	clear(l.W.V)
	for range kept {
		kernel.Largest(l.best, merits.V)
		for lane, i := range l.best {
			merits.Row(int(i))[lane] = math.NaN()
			for at := lane; at < len(l.W.V); at += s.Lanes {
				l.W.V[at] += l.vectors[i].V[at] / float64(kept)
			}
		}
	}
	return nil
}

// merits returns a row for each vector, with minus its score in each trial.
func (l *krumLearner) merits(s *learn.Step, nearest int) learn.Mat {
	n := len(l.vectors)
	merits, ranked, distances := s.Scratch(n), s.Scratch(n-1), s.Scratch(n*(n-1)/2)
	between := func(i, j int) []float64 { return distances.Row(max(i, j)*(max(i, j)-1)/2 + min(i, j)) }
	clear(merits.V)
	for i, psi := range l.vectors {
		for j := i + 1; j < n; j++ {
			kernel.SquaredDistances(between(i, j), psi.V, l.vectors[j].V)
		}
		for other := range n - 1 {
			kernel.CopyOrdered(ranked.Row(other), between(i, (i+1+other)%n)) // NaN counts as infinitely far
		}
		l.sorter.Sort(ranked.V, n-1)
		for rank := range nearest {
			kernel.AddScaled(merits.Row(i), merits.Row(i), -1, ranked.Row(rank))
		}
	}
	return merits
}
