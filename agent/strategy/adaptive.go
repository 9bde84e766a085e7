package strategy

import "github.com/psimesh/psimesh/agent/learn"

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
	sum, total, work := s.Scratch(l.W.Dim), s.Scratch(1), s.Scratch(1)
	clear(sum.V)
	clear(total.V)
	l.add(sum, total.V, work.V, in.Own(0), l.own.V)
	for i := range in.Len() {
		psi, _ := in.From(i, 0)
		l.add(sum, total.V, work.V, psi, l.others[in.Neighbour(i)].V)
	}
	for d := range l.W.Dim {
		w := l.W.Row(d)
		for lane, v := range sum.Row(d) {
			w[lane] = v / total.V[lane]
		}
	}
	return nil
}

// add updates one γ² in each trial, and adds ψ/γ² to sum and 1/γ² to total.
func (l *adaptiveLearner) add(sum learn.Mat, total, work []float64, psi learn.Mat, variances []float64) {
	// These keep γ² apart from the 0 of new state, and let it recover from a huge ψ.
	const least, most = 1e-200, 1e200
	clear(work)
	for d := range psi.Dim {
		w := l.W.Row(d)
		for lane, v := range psi.Row(d) {
			work[lane] += float64((v - w[lane]) * (v - w[lane]))
		}
	}
	for lane, variance := range variances {
		if variance == 0 {
			variance = 1
		}
		variances[lane] = min(max(float64((1-l.Nu)*variance)+float64(l.Nu*work[lane]), least), most)
		work[lane] = 1 / variances[lane]
		total[lane] += work[lane]
	}
	for d := range psi.Dim {
		row := sum.Row(d)
		for lane, v := range psi.Row(d) {
			row[lane] += float64(work[lane] * v)
		}
	}
}
