package fault

import (
	"fmt"
	"math"

	"github.com/psimesh/psimesh/agent/learn"
)

// Gaussian is the default distribution of privacy noise.
const Gaussian = "gaussian"

// Privacy adds noise before sending, so all neighbours and any tap see the same draw.
type Privacy struct {
	Window
	AgentScope
	Variance     float64 `json:"variance" min:"0" required:"true" doc:"the variance of the noise on each coordinate"`
	Distribution string  `json:"distribution" enum:"gaussian,laplace" doc:"the distribution of the noise"`
}

// Describe implements Describer.
func (p *Privacy) Describe() string {
	return fmt.Sprintf("%s noise of variance %g is added before sending", p.Distribution, p.Variance)
}

// Disturbs implements Fault.
func (*Privacy) Disturbs() learn.Disturbance { return learn.Noise }

// Distort implements Distorter.
func (p *Privacy) Distort(s *learn.Step, key Key, v learn.Mat) bool {
	if p.Variance == 0 {
		return false
	}
	if p.Distribution == Gaussian {
		noise := s.Scratch(v.Dim)
		key.Normals(noise.V)
		v.AddScaled(v, math.Sqrt(p.Variance), noise)
		return true
	}
	// For standard normals, ab + cd is Laplace with variance 2. This needs no
	// logarithm, whose last bit differs between machines.
	n, z := len(v.V), s.Scratch(4*v.Dim).V
	key.Normals(z)
	for i := range n {
		z[i] = float64(z[i]*z[n+i]) + float64(z[2*n+i]*z[3*n+i])
	}
	v.AddScaled(v, math.Sqrt(p.Variance/2), learn.Mat{Dim: v.Dim, Lanes: v.Lanes, V: z[:n]})
	return true
}
