package fault

// The choices of a Coping.
const (
	MissingHold = "hold"
	MissingOwn  = "own"

	Auto           = "auto"
	Off            = "off"
	RepairLocal    = "local"
	RepairRedesign = "redesign"
	DampingAlways  = "always"
)

// Coping is a scenario's coping section: what agents do about faults.
type Coping struct {
	Missing string `json:"missing" enum:"hold,own" doc:"what stands in for a ψ that did not arrive: the neighbour's last one, or the agent's own"`
	Repair  string `json:"repair" enum:"auto,local,redesign,off" doc:"how weights are mended while agents or links are gone; auto redesigns signed weights, except under churn or time-varying links, and is local otherwise"`
	Damping string `json:"damping" enum:"auto,always,off" doc:"use I + (A − I)/(1 + d) under a delay of d rounds, and damp an agent further while it holds older estimates; auto does so for signed weights"`
}

// DefaultCoping returns the choices that keep a run stable.
func DefaultCoping() Coping { return Coping{Missing: MissingHold, Repair: Auto, Damping: Auto} }
