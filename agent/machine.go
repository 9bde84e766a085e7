package agent

import "github.com/psimesh/psimesh/agent/internal/host"

// A journal's replay and the simulation drive the host's state machine without a bus.
type (
	// Machine is a host in one epoch.
	Machine = host.Machine
	// MachineConfig is what one is built from.
	MachineConfig = host.Config
	// Actor is one agent on it.
	Actor = host.Actor
	// Replay is a Machine that a journal drives.
	Replay = host.Replay
)

// NewMachine builds a host whose effects the caller carries out.
func NewMachine(config MachineConfig, effects host.Effects) (*Machine, error) {
	return host.New(config, effects)
}

// NewReplay builds a host for a journal to drive. Each batch of its agents' taps goes to taps.
func NewReplay(config MachineConfig, taps func([]float64) error) (*Replay, error) {
	return host.NewReplay(config, taps)
}
