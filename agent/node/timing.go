package node

import (
	"slices"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/random"
	"github.com/psimesh/psimesh/proto/plan"
)

// timing is an agent's place in the network, as the faults have left it.
type timing struct {
	plan.Timing
	device   plan.Device
	channels []plan.Channel // from each neighbour

	plannedDevice   plan.Device
	plannedChannels []plan.Channel
	onlyLatency     bool // no channel has jitter or a bandwidth
	jitterKey       random.Key
	jitters         []float64 // the current exchange's draws, by neighbour
}

func (n *Node) prepareTiming(spec plan.Agent) (err error) {
	clock := learn.ClockOf(n.program.strategy)
	switch mode := n.program.Timing.Mode; {
	case clock != learn.Synchronous:
		n.timing = newTiming(n.program, spec)
		n.reactor, err = n.newReactor(clock)
	case mode != plan.Untimed:
		n.timing = newTiming(n.program, spec)
		n.clock = &roundClock{now: make([]float64, 1)}
		n.arena.keep("clock", n.clock.now)
	}
	return err
}

func newTiming(p *Program, spec plan.Agent) *timing {
	t := &timing{
		Timing: p.Timing, plannedDevice: spec.Device, plannedChannels: extended(slices.Clip(spec.Channels), len(spec.Neighbours)),
		jitterKey: random.NewKey(p.Seed, "network.jitter"), jitters: make([]float64, len(spec.Neighbours)),
	}
	t.reset()
	return t
}

// reset takes the faults off.
func (t *timing) reset() {
	t.device = t.plannedDevice
	t.channels = append(t.channels[:0], t.plannedChannels...)
	t.onlyLatency = !slices.ContainsFunc(t.channels, func(c plan.Channel) bool { return c.Jitter > 0 || c.Bandwidth > 0 })
}

// shapeAgent applies a fault that acts on the agent, if it bears on time.
func (t *timing) shapeAgent(f fault.Fault) {
	if shaper, ok := f.(fault.AgentShaper); ok && t != nil {
		shaper.ShapeAgent(&t.device)
	}
}

// shapeLink does the same for a fault on the link from the i-th neighbour.
func (t *timing) shapeLink(f fault.Fault, i int) {
	if shaper, ok := f.(fault.LinkShaper); ok && t != nil {
		shaper.ShapeLink(&t.channels[i])
		t.onlyLatency = false
	}
}

// bits returns what one trial's payload counts for on the network. Plain is its bytes without compression.
func (t *timing) bits(payloadBytes, plain int) float64 {
	bits := 8 * float64(payloadBytes)
	if t.FrameBytes > 0 {
		return bits * t.FrameBytes / float64(plain)
	}
	return bits
}

// updateSeconds returns how long the agent needs for its local steps.
func (n *Node) updateSeconds() float64 {
	return n.timing.device.Compute * float64(n.program.strategy.Common().Steps())
}

// computeSeconds returns how long the gradients took since it was last asked.
func (n *Node) computeSeconds() float64 {
	seconds := float64(float64(n.cost.gradients) * n.timing.device.Compute)
	n.cost.gradients = 0
	return seconds
}
