package strategy

import (
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/psimesh/psimesh/agent/learn"
)

// robust is what the strategies that combine by rank, and not by weight, share.
type robust struct{ learn.Options }

// Share implements learn.Seeker.
func (*robust) Share(_, stepSize float64) float64 { return stepSize }

// Widths implements learn.Strategy.
func (*robust) Widths(dim int) []int { return []int{dim} }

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
	trim float64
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

	ranked := s.Scratch(n * l.W.Dim).V
	copyOrdered(ranked, in.Own(0).V)
	for i := range in.Len() {
		v, _ := in.From(i, 0)
		copyOrdered(ranked[(i+1)*size:], v.V)
	}
	sortColumns(ranked, n)

	clear(l.W.V)
	for rank := dropped; rank < n-dropped; rank++ {
		l.W.AddScaled(l.W, 1/float64(n-2*dropped), learn.Mat{V: ranked[rank*size:]})
	}
	return nil
}

// copyOrdered turns NaN into +Inf, so that it is trimmed like any other outlier.
func copyOrdered(to, from []float64) {
	for i, v := range from {
		if math.IsNaN(v) {
			v = math.Inf(1)
		}
		to[i] = v
	}
}

// sortColumns sorts each column of a matrix of n rows by Batcher's merge
// exchange. Its comparisons do not depend on the data, so each runs along two
// whole rows without a branch.
func sortColumns(matrix []float64, n int) {
	size, top := len(matrix)/n, 1<<bits.Len(uint(n-1))/2
	for p := top; p > 0; p /= 2 {
		for q, r, d := top, 0, p; d > 0; q, r, d = q/2, p, q-p {
			for i := range n - d {
				if i&p == r {
					exchange(matrix[i*size:][:size], matrix[(i+d)*size:][:size])
				}
			}
		}
	}
}

func exchange(low, high []float64) {
	for i, a := range low {
		low[i], high[i] = min(a, high[i]), max(a, high[i])
	}
}
