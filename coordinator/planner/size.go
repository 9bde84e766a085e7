package planner

import (
	"github.com/psimesh/psimesh/proto/section"
)

const (
	maxFrameBytes = 1 << 30
	// An agent needs about this much besides its vectors: its goroutine, its
	// subscription, and its part of the plan.
	agentBytes = 16 << 10
	linkBytes  = 200
	// A frame exists about this many times over: in the agent's state and
	// buffers, in the broker, at the receiver, and as garbage.
	frameCopies = 12
)

// checkSize refuses at once what could never fit.
func (p *Plan) checkSize() error {
	s, need := p.Scenario, 0.0
	for k, dim := range p.dims {
		frame := 0.0
		for _, width := range s.Strategy.Value.Widths(dim) {
			frame += 8 * float64(width) * float64(s.Trials)
		}
		if frame > maxFrameBytes {
			return section.Errorf("trials", "agent %q would send %.1f GiB a round, and the limit is 1 GiB; use fewer trials or a smaller size", p.Names[k], frame/(1<<30))
		}
		need += agentBytes + linkBytes*float64(len(p.Graph.Neighbours[k])) + frameCopies*frame
	}
	if have := float64(p.options.MemoryBytes); have > 0 && need > have {
		return section.Errorf("trials", "%d agents with %d trials need about %.1f GiB of memory, and this machine has %.1f; use fewer, or spread the agents over more machines",
			len(p.dims), s.Trials, need/(1<<30), have/(1<<30))
	}
	return nil
}
