package main

import "github.com/psimesh/psimesh/agent/learn"

// PDMM is the primal-dual method of multipliers, with gradient steps in place of its
// exact minimisation. It keeps z_kl for each link, and sends each neighbour its own message.
type PDMM struct {
	learn.Options
	Rho float64 `json:"rho" above:"0" doc:"the penalty on disagreement"`
}

// Widths says that a message is one vector.
func (*PDMM) Widths(dim int) []int { return []int{dim} }

// Learner builds one agent.
func (p *PDMM) Learner(agent learn.Agent) (learn.Learner, error) {
	return &pdmmLearner{p, agent, agent.LinkState("z", agent.W.Dim), agent.Arena.Mat("pull", agent.W.Dim)}, nil
}

type pdmmLearner struct {
	*PDMM
	learn.Agent
	z    map[int]learn.Mat
	pull learn.Mat // Σ (z_kl − ρ w_k) over the links that are up
}

func (l *pdmmLearner) Send(s *learn.Step, out []learn.Mat) error {
	err := l.Adapt(s, l.Cost, l.W, l.W)
	l.W.AddScaled(l.W, l.StepSizeOf(s), l.pull)
	out[0].Copy(l.W)
	return err
}

var _ learn.Addresser = (*pdmmLearner)(nil) // or a misspelt SendTo would go unnoticed

// SendTo sends 2ρ w_k − z_kl.
func (l *pdmmLearner) SendTo(_ *learn.Step, to int, out []learn.Mat) (bool, error) {
	out[0].AddScaled(out[0], 2*l.Rho-1, l.W)
	out[0].AddScaled(out[0], -1, l.z[to])
	return true, nil
}

// Combine moves each z_kl halfway to what l sent.
func (l *pdmmLearner) Combine(_ *learn.Step, in learn.Inbox) error {
	clear(l.pull.V)
	for i := range in.Len() {
		z := l.z[in.Neighbour(i)]
		message, _ := in.From(i, 0)
		z.AddScaled(z, -0.5, z)
		z.AddScaled(z, 0.5, message)
		l.pull.AddScaled(l.pull, 1, z)
		l.pull.AddScaled(l.pull, -l.Rho, l.W)
	}
	return nil
}
