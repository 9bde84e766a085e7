package fault

import (
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto/plan"
)

// Cut takes links away.
type Cut struct {
	Window
	LinkScope
}

// Describe implements Describer.
func (*Cut) Describe() string { return "they carry nothing" }

// Disturbs implements Fault.
func (*Cut) Disturbs() learn.Disturbance { return learn.Rewiring }

// Timeline implements Outage.
func (*Cut) Timeline(n Network) (Timeline, error) { return constant(n.Scope), nil }

func constant(absent Absence) Timeline {
	return func(int) (Absence, int) { return absent, plan.Forever }
}
