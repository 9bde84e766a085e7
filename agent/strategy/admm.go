package strategy

import (
	"errors"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/kernel"
)

// ADMM is the relaxed ADMM of Bastianello, Carli, Schenato and Todescato, which stays exact when frames are lost:
//
//	w_k  = argmin J_k(w) + (ρ d_k/2) ‖w‖² − wᵀ Σ_l z_kl
//	z_kl ← (1 − α) z_kl + α (2ρ w_l − z_lk), whenever that comes from l
//
// The argmin is approached by the local steps, from the last w_k.
type ADMM struct {
	learn.Options
	Rho   float64 `json:"rho" above:"0" doc:"ρ, the penalty on disagreeing with a neighbour"`
	Alpha float64 `json:"alpha" above:"0" max:"0.99" doc:"α, the share of a message that is taken in"`
}

// Share implements learn.Seeker.
func (*ADMM) Share(_, _ float64) float64 { return 1 }

// Widths implements learn.Strategy.
func (*ADMM) Widths(dim int) []int { return []int{dim} }

// IgnoresWeights implements learn.Unweighted.
func (*ADMM) IgnoresWeights() {}

// Check implements learn.Checker.
func (*ADMM) Check(n learn.Network) error {
	if n.Directed {
		return errors.New("admm needs links that go both ways; on a directed graph use push-sum")
	}
	return checkUnweighted("admm", n)
}

// BrokenBy implements learn.Fragile.
func (*ADMM) BrokenBy(d learn.Disturbance) string {
	if d != learn.Departure {
		return ""
	}
	return "admm's agents go on being pulled to where a missing neighbour last was, until it is back"
}

// Learner implements learn.Strategy.
func (a *ADMM) Learner(agent learn.Agent) (learn.Learner, error) {
	return &admmLearner{a, agent, agent.LinkState("z", agent.W.Dim), newArrivals(agent), kernel.NewLaneSet(agent.W.Lanes)}, nil
}

type admmLearner struct {
	*ADMM
	learn.Agent
	z        map[int]learn.Mat
	arrivals arrivals
	fresh    kernel.LaneSet // scratch
}

func (l *admmLearner) Send(s *learn.Step, out []learn.Mat) error {
	// This step size treats the quadratic term exactly, so no ρ makes it unstable.
	mu := l.StepSizeOf(s)
	inner := learn.Options{StepSize: mu / (1 + float64(mu*l.stiffness())), LocalSteps: l.LocalSteps}
	if err := inner.Adapt(s, l, l.W, l.W); err != nil {
		return err
	}
	clear(out[0].V)
	out[0].AddScaled(out[0], 2*l.Rho, l.W)
	return nil
}

func (l *admmLearner) stiffness() float64 { return l.Rho * float64(len(l.Neighbours)) }

// Gradient is that of what the argmin is taken of.
func (l *admmLearner) Gradient(s *learn.Step, w, out learn.Mat) error {
	if err := l.Cost.Gradient(s, w, out); err != nil {
		return err
	}
	out.AddScaled(out, l.stiffness(), w)
	for _, neighbour := range l.Neighbours {
		out.AddScaled(out, -1, l.z[neighbour])
	}
	return nil
}

func (l *admmLearner) Penalty() learn.Penalty { return learn.PenaltyOf(l.Cost) }

func (l *admmLearner) SendTo(_ *learn.Step, to int, out []learn.Mat) (bool, error) {
	out[0].AddScaled(out[0], -1, l.z[to])
	return true, nil
}

func (l *admmLearner) Combine(s *learn.Step, in learn.Inbox) error {
	next := s.Scratch(l.W.Dim)
	for i := range in.Len() {
		message, ages := in.From(i, 0)
		z := l.z[in.Neighbour(i)]
		next.AddScaled(message, -1, z)
		next.AddScaled(z, l.Alpha, next)
		l.arrivals.take(l.fresh, s, in.Neighbour(i), ages)
		l.fresh.Copy(z.V, next.V, z.Lanes)
	}
	return nil
}
