package strategy

import (
	"errors"
	"fmt"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/kernel"
)

// robust is what the strategies that combine by rank, and not by weight, share.
type robust struct{ learn.Options }

// Share implements learn.Seeker.
func (*robust) Share(_, stepSize float64) float64 { return stepSize }

// Widths implements learn.Strategy.
func (*robust) Widths(dim int) []int { return []int{dim} }

// IgnoresWeights implements learn.Unweighted.
func (*robust) IgnoresWeights() {}

// Check implements learn.Checker.
func (*robust) Check(n learn.Network) error {
	switch {
	case !n.Consensus || n.Blocks:
		return errors.New("trimmed-mean and median ignore the weights, so they need the consensus subspace; for a subspace use atc or exact-diffusion")
	case n.Alone:
		return errors.New("trimmed-mean and median ignore the weights, so agents would cooperate all the same; for no cooperation use atc")
	case n.FewestNeighbours < 2:
		return errors.New("trimmed-mean and median need every agent to have at least 2 neighbours, since a single one cannot be outvoted; use a denser graph")
	}
	return nil
}

// checkUnweighted is part of the learn.Checker of a strategy that ignores the weights.
func checkUnweighted(name string, n learn.Network) error {
	switch {
	case !n.Consensus || n.Blocks:
		return fmt.Errorf("%s ignores the weights, so it needs the consensus subspace; for a subspace use atc or exact-diffusion", name)
	case n.Alone && n.FewestNeighbours > 0:
		return fmt.Errorf("%s ignores the weights, so agents would cooperate all the same; for no cooperation use atc", name)
	}
	return nil
}

type robustLearner struct {
	*learn.Options
	learn.Agent
	trim    float64
	sorter  kernel.Sorter
	vectors [][]float64 // scratch
}

func (l *robustLearner) Send(s *learn.Step, out []learn.Mat) error {
	return l.Adapt(s, l.Cost, l.W, out[0])
}

func (l *robustLearner) Combine(s *learn.Step, in learn.Inbox) error {
	n, size := in.Len()+1, len(l.W.V)
	dropped := 0
	if l.trim > 0 {
		if n <= 2 { // a single neighbour cannot be outvoted
			l.W.Copy(in.Own(0))
			return nil
		}
		const slack = 1e-9 // 0.29 · 100 is a little under 29
		dropped = int(float64(l.trim*float64(n)) + slack)
		dropped = min(max(dropped, 1), (n-1)/2)
	}

	l.vectors = append(l.vectors[:0], in.Own(0).V)
	for i := range in.Len() {
		v, _ := in.From(i, 0)
		l.vectors = append(l.vectors, v.V)
	}
	// So many columns are ranked at a time, which the fastest cache holds.
	block := min(size, 224)
	room := s.Scratch((n*block + s.Lanes - 1) / s.Lanes).V
	clear(l.W.V)
	for from := 0; from < size; from += block {
		w := l.W.V[from:min(from+block, size)]
		ranked := room[:n*len(w)]
		for i, v := range l.vectors {
			kernel.CopyOrdered(ranked[i*len(w):][:len(w)], v[from:]) // NaN is trimmed like any other outlier
		}
		l.sorter.Sort(ranked, n)
		for rank := dropped; rank < n-dropped; rank++ {
			kernel.AddScaled(w, w, 1/float64(n-2*dropped), ranked[rank*len(w):])
		}
	}
	return nil
}
