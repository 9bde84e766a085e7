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
//
// The step that w_k takes is μ/u_k, so an agent that is short of mass keeps most
// of its x and u back. That conserves both sums, as A does.
type PushSum struct {
	learn.Options
	Sums string `json:"sums,omitempty" enum:"running,plain" doc:"running sends the totals so far, which survives loss and delay; it is the default where the scenario has those, and neither outages nor compression"`
}

// RunningSums is the choice of PushSum.Sums that survives loss.
const RunningSums = "running"

// Share implements learn.Seeker.
func (*PushSum) Share(_, stepSize float64) float64 { return stepSize }

// Widths implements learn.Strategy.
func (*PushSum) Widths(dim int) []int { return []int{dim, 1} }

// PushesMass implements learn.PushesMass.
func (*PushSum) PushesMass() {}

// Check implements learn.Checker.
func (p *PushSum) Check(n learn.Network) error {
	switch {
	case p.Sums == RunningSums && n.Compression != "":
		return errors.New("running sums need exact frames; leave out compression, or set sums: plain")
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
func (p *PushSum) BrokenBy(d learn.Disturbance) string {
	if running := p.Sums == RunningSums; running && d == learn.Staleness || !running && d == learn.Rewiring {
		return ""
	}
	return "push-sum's mass is no longer conserved, which changes the effective step size and each agent's share in the result"
}

// Learner implements learn.Strategy.
func (p *PushSum) Learner(agent learn.Agent) (learn.Learner, error) {
	plain := pushLearner{p, agent, agent.Arena.Mat("mass", 1)}
	if p.Sums == RunningSums {
		return newRunningLearner(plain), nil
	}
	return &plain, nil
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
	mu := l.StepSizeOf(s)
	for lane, u := range l.mass.V {
		if u == 0 { // the agent is new, or has lost its state
			u = 1
		}
		l.mass.V[lane] = u
		out[1].V[lane] = u * shareSent(u)
	}
	for d := range l.W.Dim {
		w, x := l.W.Row(d), out[0].Row(d)
		for lane, u := range l.mass.V {
			x[lane] = (float64(u*w[lane]) - float64(mu*x[lane])) * shareSent(u)
		}
	}
	return nil
}

// shareSent returns how much of what it holds an agent with the mass u hands to A.
// It falls so steeply that one who only sends for t rounds keeps a mass of order t^(−1/4).
func shareSent(u float64) float64 {
	const scarceMass = 0.25
	if u >= scarceMass || u < 0 { // only noise or lies make a mass negative
		return 1
	}
	square := (u / scarceMass) * (u / scarceMass)
	return square * square
}

func (l *pushLearner) Combine(s *learn.Step, in learn.Inbox) error {
	mass := s.Scratch(1)
	in.Mix(0, l.W)
	in.Mix(1, mass)
	l.settle(l.W, mass, in.Own(0), in.Own(1))
	return nil
}

// settle takes the sums x and mass, and adds what the agent kept back when it handed over its own.
func (l *pushLearner) settle(x, mass, ownX, ownMass learn.Mat) {
	l.W.Copy(x)
	for lane, u := range l.mass.V {
		sent := shareSent(u)
		if sent == 1 || sent == 0 {
			continue
		}
		kept := 1/sent - 1
		mass.V[lane] += float64(kept * ownMass.V[lane])
		for d := range l.W.Dim {
			l.W.Row(d)[lane] += float64(kept * ownX.Row(d)[lane])
		}
	}
	l.mass.Copy(mass)
	for d := range l.W.Dim {
		w := l.W.Row(d)
		for lane, u := range l.mass.V {
			w[lane] /= u
		}
	}
}
