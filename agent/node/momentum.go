package node

import "github.com/psimesh/psimesh/agent/learn"

// heavyBall is a cost as a strategy with momentum gets it: each gradient g gives
// v ← βv + g. The velocity stays with the agent. A penalty acts through its subgradient.
type heavyBall struct {
	cost     learn.Cost
	momentum float64
	velocity learn.Mat
}

func (h *heavyBall) Gradient(s *learn.Step, w, out learn.Mat) error {
	if err := h.cost.Gradient(s, w, out); err != nil {
		return err
	}
	out.AddScaled(out, h.momentum, h.velocity)
	h.velocity.Copy(out)
	return nil
}
