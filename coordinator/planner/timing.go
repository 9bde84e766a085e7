package planner

import (
	"cmp"
	"slices"
	"time"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/internal/network"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// planTiming resolves the network, and chooses how it bears on the rounds.
func (p *Plan) planTiming() (err error) {
	s, timing := p.Scenario, &p.Program.Timing
	if s.Clock != scenario.Lockstep {
		timing.Period = time.Duration(s.Pace).Seconds()
	}
	switch {
	case p.asynchronous():
		timing.Mode = plan.Ticking
	case s.Deadline > 0 && (s.Network != nil || s.Clock == scenario.Simulated):
		timing.Mode = plan.Deadline
		timing.Period = time.Duration(s.Pace).Seconds()
		timing.Deadline = time.Duration(s.Deadline).Seconds()
	case s.Clock == scenario.Simulated:
		timing.Mode = plan.Waiting
	case s.Network != nil:
		p.Notes = append(p.Notes, "The network has no effect: lockstep waits for every frame, and keeps no time. Use clock: simulated, or a deadline.")
		return nil
	default:
		return nil
	}
	timing.FrameBytes = cmp.Or(s.Network, &network.Section{}).FrameBytes * modelsInAFrame(s.Strategy.Value)
	if p.network, err = p.resolveNetwork(); err != nil {
		return err
	}
	p.Notes = append(p.Notes, p.network.Notes...)
	switch timing.Mode {
	case plan.Ticking:
		return p.planTicks()
	case plan.Deadline:
		return p.checkLateness()
	}
	if timing.Period == 0 && p.takesNoTime() {
		return section.Errorf("clock", "nothing takes any time; add a network, such as network: {latency: 20ms, compute: 10ms}, or a pace")
	}
	return nil
}

// modelsInAFrame returns how many times a large model's size the strategy sends. Single numbers beside it count for nothing.
// A frame whose size does not follow the model's counts as one.
func modelsInAFrame(strategy learn.Strategy) float64 {
	const dim = 1000
	small, large, growth := strategy.Widths(dim), strategy.Widths(2*dim), 0
	for _, width := range large {
		growth += width
	}
	for _, width := range small {
		growth -= width
	}
	return cmp.Or(float64(growth)/dim, 1)
}

func (p *Plan) resolveNetwork() (*network.Network, error) {
	s := p.Scenario
	setting := network.Setting{Seed: s.Seed, Graph: p.Graph, Source: s.Graph.Value, Groups: s.Groups, Files: p.options.Files}
	resolved, err := cmp.Or(s.Network, &network.Section{}).Resolve(setting)
	return resolved, section.Within("network", err)
}

// useGraph runs the agents on the graph that their weights bring, whose links need channels of their own.
func (p *Plan) useGraph(g *graph.Graph) error {
	unchanged := g == p.Graph
	p.Graph = g
	if unchanged || p.network == nil {
		return nil
	}
	resolved, err := p.resolveNetwork()
	if err != nil {
		return err
	}
	p.network.Channels = resolved.Channels
	if p.Program.Timing.Mode == plan.Deadline {
		return p.checkLateness()
	}
	return nil
}

func (p *Plan) channels() []plan.Channel { return slices.Concat(p.network.Channels...) }

func (p *Plan) takesNoTime() bool {
	return !slices.ContainsFunc(p.network.Devices, func(d plan.Device) bool { return d != plan.Device{} }) &&
		!slices.ContainsFunc(p.channels(), func(c plan.Channel) bool { return c != plan.Channel{} })
}

// checkLateness refuses latencies for which too many frames would have to be kept.
func (p *Plan) checkLateness() error {
	for _, c := range p.channels() {
		if rounds := p.Program.Timing.Periods(c.Latency + c.Jitter); rounds > schedule.MaxRoundsLate {
			return section.Errorf("network.latency", "a frame would be %d rounds late at this pace, past the limit of %d", rounds, schedule.MaxRoundsLate)
		}
	}
	return nil
}

// TrialsShareTiming reports whether the network's timing makes all trials go the same random way.
func (p *Plan) TrialsShareTiming() bool {
	mode := p.Program.Timing.Mode
	return mode == plan.Ticking || mode == plan.Deadline && p.Scenario.Network != nil && p.Scenario.Network.Jitter > 0
}

// missesFrames reports whether frames may miss their rounds without any fault.
func (p *Plan) missesFrames() bool {
	return p.Program.Deadlines || p.Program.Timing.Mode == plan.Deadline
}
