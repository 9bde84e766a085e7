package fault

import (
	"fmt"
	"math"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/kernel"
)

// Noise adds white Gaussian noise on links, a different draw for each receiver.
type Noise struct {
	Window
	LinkScope
	Variance float64 `json:"variance" min:"0" required:"true" doc:"the variance of the noise on each coordinate"`
}

// Describe implements Describer.
func (n *Noise) Describe() string {
	return fmt.Sprintf("frames arrive with Gaussian noise of variance %g", n.Variance)
}

// Disturbs implements Fault.
func (*Noise) Disturbs() learn.Disturbance { return learn.Noise }

// Pass implements Passer.
func (n *Noise) Pass(f *Frame) {
	if n.Variance == 0 {
		return
	}
	v := f.Alter().V
	kernel.AddScaled(v, v, math.Sqrt(n.Variance), f.Normals(len(v)))
}
