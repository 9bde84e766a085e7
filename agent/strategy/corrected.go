package strategy

import (
	"fmt"

	"github.com/psimesh/psimesh/agent/learn"
)

// corrected is the cost J_k(w) + c_kᵀw. The exact strategies steer each c_k to
// −∇J_k(w*), so that no agent pulls away from the optimum, and keep Uᵀc = 0, so
// that the optimum stays where it was. In this form they start from a state of
// zeros, and stay exact under local steps and a changing step size.
type corrected struct {
	cost       learn.Cost
	correction learn.Mat
}

func correct(agent learn.Agent) *corrected {
	return &corrected{agent.Cost, agent.Arena.Mat("correction", agent.W.Dim)}
}

func (c *corrected) Gradient(s *learn.Step, w, out learn.Mat) error {
	if err := c.cost.Gradient(s, w, out); err != nil {
		return err
	}
	out.AddScaled(out, 1, c.correction)
	return nil
}

func (c *corrected) Penalty() learn.Penalty { return learn.PenaltyOf(c.cost) }

// checkCorrectable is the learn.Checker of a strategy whose corrections add up w − Aw.
func checkCorrectable(name string, n learn.Network) error {
	if !n.Symmetric {
		return fmt.Errorf("%s needs symmetric weights; use the metropolis or optimal rule on an undirected graph, or else gradient-tracking or push-sum", name)
	}
	if n.Compression == "top-k" || n.Compression == "random-k" {
		return fmt.Errorf("%s is unstable under %s, since its corrections add up the coordinates that wait; use quantise, or gradient-tracking", name, n.Compression)
	}
	return nil
}

// conserves is the learn.Fragile of a strategy that conserves a sum over the
// agents. Such a strategy never forgets what a fault adds to the sum.
func conserves(invariant string, d learn.Disturbance) string {
	if d == learn.Rewiring {
		return ""
	}
	return invariant + ", so the estimates keep an error even after the fault ends; atc forgets a fault"
}
