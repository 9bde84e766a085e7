package strategy

import (
	"errors"

	"github.com/psimesh/psimesh/agent/learn"
)

// PushSum learns on a directed graph, where only the columns of A sum to 1.
// Each agent's mass u_k, which starts at 1, undoes the imbalance:
//
//	x_k = Σ_l A_kl (u_l w_l − μ ∇J_l(w_l))
//	u_k = Σ_l A_kl u_l
//	w_k = x_k / u_k
type PushSum struct{ learn.Options }

// Widths implements learn.Strategy.
func (*PushSum) Widths(dim int) []int { return []int{dim, 1} }

// PushesMass implements learn.PushesMass.
func (*PushSum) PushesMass() {}

// Check implements learn.Checker.
func (*PushSum) Check(n learn.Network) error {
	switch {
	case !n.Consensus || n.Blocks:
		return errors.New("push-sum needs the consensus subspace, with one number for each weight; for a subspace use atc or exact-diffusion")
	case n.OneWay:
		return errors.New("push-sum needs a path from every agent to every other, or some agents' mass drains away; add links back")
	case n.Signed || !n.ColumnStochastic:
		return errors.New("push-sum needs weights that are not negative and whose columns sum to 1; leave out the weights section to get such weights")
	}
	return nil
}

// BrokenBy implements learn.Fragile.
func (*PushSum) BrokenBy(d learn.Disturbance) string {
	if d == learn.Rewiring {
		return ""
	}
	return "push-sum's mass is no longer conserved, which changes the effective step size and each agent's share in the result"
}

// Learner implements learn.Strategy.
func (p *PushSum) Learner(agent learn.Agent) (learn.Learner, error) {
	return &pushLearner{p, agent, agent.Arena.Mat("mass", 1)}, nil
}

type pushLearner struct {
	*PushSum
	learn.Agent
	mass learn.Mat
}

func (l *pushLearner) Send(s *learn.Step, out []learn.Mat) error {
	if err := l.Direction(s, l.Cost, l.W, out[0]); err != nil {
		return err
	}
	mass, mu := out[1].V, l.StepSizeAt(s.Round)
	for lane, u := range l.mass.V {
		if u == 0 { // the agent is new, or has lost its state
			u = 1
		}
		mass[lane] = u
	}
	for d := range l.W.Dim {
		w, x := l.W.Row(d), out[0].Row(d)
		for lane, u := range mass {
			x[lane] = float64(u*w[lane]) - float64(mu*x[lane])
		}
	}
	return nil
}

func (l *pushLearner) Combine(_ *learn.Step, in learn.Inbox) error {
	in.Mix(0, l.W)
	in.Mix(1, l.mass)
	for d := range l.W.Dim {
		w := l.W.Row(d)
		for lane, u := range l.mass.V {
			w[lane] /= u
		}
	}
	return nil
}
