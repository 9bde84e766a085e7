package strategy

import (
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/kernel"
)

// adaptiveLearner is adapt-then-combine with weights that each agent learns, in each
// trial, from how far its neighbours' ψ lie from its own last estimate:
//
//	γ²_kl ← (1 − ν) γ²_kl + ν ‖ψ_l − w_k‖²
//	a_kl  = γ⁻²_kl / Σ_j γ⁻²_kj
type adaptiveLearner struct {
	atcLearner
	own    learn.Mat // γ²_kk
	others map[int]learn.Mat
}

func newAdaptiveLearner(a *ATC, agent learn.Agent) *adaptiveLearner {
	return &adaptiveLearner{atcLearner{a, agent}, agent.Arena.Mat("own variance", 1), agent.LinkState("variance", 1)}
}

func (l *adaptiveLearner) Combine(s *learn.Step, in learn.Inbox) error {
	sum, zero, total, work := s.Scratch(l.W.Dim), s.Scratch(l.W.Dim), s.Scratch(1), s.Scratch(1)
	clear(sum.V)
	clear(zero.V)
	clear(total.V)
	l.weigh(work.V, total.V, in.Own(0), l.own.V)
	kernel.AddDifferences(sum.V, work.V, in.Own(0).V, zero.V)
	for i := range in.Len() {
		psi, _ := in.From(i, 0)
		l.weigh(work.V, total.V, psi, l.others[in.Neighbour(i)].V)
		kernel.AddDifferences(sum.V, work.V, psi.V, zero.V)
	}
	for d := range l.W.Dim {
		w := l.W.Row(d)
		for lane, v := range sum.Row(d) {
			w[lane] = v / total.V[lane]
		}
	}
	return nil
}

// weigh updates one γ² in each trial, writes 1/γ² to weights, and adds that to total.
func (l *adaptiveLearner) weigh(weights, total []float64, psi learn.Mat, variances []float64) {
	// These keep γ² apart from the 0 of new state, and let it recover from a huge ψ.
	const least, most = 1e-200, 1e200
	kernel.SquaredDistances(weights, psi.V, l.W.V)
	nu, weights, total := l.Nu, weights[:len(variances)], total[:len(variances)]
	for lane, variance := range variances {
		if variance == 0 {
			variance = 1
		}
		variance = float64((1-nu)*variance) + float64(nu*weights[lane])
		if variance < least || variance > most {
			variance = min(max(variance, least), most)
		}
		weight := 1 / variance
		variances[lane] = variance
		weights[lane] = weight
		total[lane] += weight
	}
}
