package fault

import "github.com/psimesh/psimesh/proto/plan"

// LinkShaper changes how long frames take on its links, where a run models the network.
type LinkShaper interface {
	ShapeLink(*plan.Channel)
}

// AgentShaper changes how fast its agents compute or reach the network.
type AgentShaper interface {
	ShapeAgent(*plan.Device)
}
