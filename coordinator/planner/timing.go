package planner

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/internal/network"
	"github.com/psimesh/psimesh/coordinator/scenario"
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

// takeGraph runs the agents on the graph that their weights bring, whose links need channels of their own.
func (p *Plan) takeGraph(g *graph.Graph) error {
	same := g == p.Graph
	if p.Graph = g; same || p.network == nil {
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

func (p *Plan) asynchronous() bool {
	return learn.ClockOf(p.Scenario.Strategy.Value) != learn.Synchronous
}

func (p *Plan) channels() []plan.Channel { return slices.Concat(p.network.Channels...) }

func (p *Plan) takesNoTime() bool {
	return !slices.ContainsFunc(p.network.Devices, func(d plan.Device) bool { return d != plan.Device{} }) &&
		!slices.ContainsFunc(p.channels(), func(c plan.Channel) bool { return c != plan.Channel{} })
}

// checkLateness refuses latencies for which too many frames would have to be kept.
func (p *Plan) checkLateness() error {
	const mostRounds = 1000
	for _, c := range p.channels() {
		if rounds := p.Program.Timing.Periods(c.Latency + c.Jitter); rounds > mostRounds {
			return section.Errorf("network.latency", "a frame would be %d rounds late at this pace, past the limit of %d", rounds, mostRounds)
		}
	}
	return nil
}

// planTicks chooses the tick of asynchronous agents. A message is received at the end of the tick in
// which it arrives, so that should be short beside the latency or, failing that, beside the time between updates.
func (p *Plan) planTicks() error {
	const (
		usualCompute = time.Second
		// Ticks in the fastest agent's update: the fewest, and the most with each clock.
		fewest, mostSteady, mostPoisson = 2, 5, 50
		inLatency                       = 4
	)
	s, devices := p.Scenario, p.network.Devices
	steps := float64(s.Strategy.Value.Common().Steps())
	switch {
	case s.Given("deadline") && s.Clock != scenario.Realtime:
		return section.Errorf("deadline", "%s waits for no one, so it has no deadline", s.Strategy.Kind)
	case s.Compression.Kind != "":
		return section.Errorf("compression", "it sends differences on every link in every round, which %s does not; set network.frame_bytes to see what smaller messages gain", s.Strategy.Kind)
	case s.Network == nil || s.Network.Compute.Values == nil:
		for k := range devices {
			devices[k].Compute = usualCompute.Seconds()
		}
		p.Notes = append(p.Notes, fmt.Sprintf("Each agent takes %v for a gradient, since network.compute is not set.", usualCompute))
	}
	fastest := slices.MinFunc(devices, func(a, b plan.Device) int { return cmp.Compare(a.Compute, b.Compute) }).Compute * steps
	if fastest < shortestPeriod.Seconds() {
		return section.Errorf("network.compute", "an asynchronous agent acts once for each gradient, so that must take some time")
	}
	most := float64(mostSteady)
	if learn.ClockOf(s.Strategy.Value) == learn.Poisson {
		most = mostPoisson
	}
	tick := time.Duration(s.Pace)
	if tick == 0 {
		seconds := min(max(p.medianLatency()/inLatency, fastest/most), fastest/fewest)
		tick = time.Duration(math.Round(seconds * float64(time.Second)))
	}
	if tick.Seconds() > fastest {
		return section.Errorf("pace", "it is the tick of asynchronous agents, and must not be longer than the fastest one's update, which takes %gs", fastest)
	}
	if s.Clock == scenario.Simulated {
		s.Pace = section.Duration(tick)
	}
	p.Program.Timing.Period = tick.Seconds()
	p.Notes = append(p.Notes, fmt.Sprintf("A round is a tick of %v. All trials share the agents' clocks and partners, so vary the seed to vary those.", tick))
	if slices.ContainsFunc(devices, func(d plan.Device) bool { return d.Compute != devices[0].Compute }) {
		p.Notes = append(p.Notes, "Faster agents count for more. Where their costs differ, that keeps the network from the plain optimum, which errors are measured from.")
	}
	return nil
}

// roundsFor returns the rounds in which the agents take so many updates, on average.
func (p *Plan) roundsFor(updates int) int {
	if !p.asynchronous() {
		return updates
	}
	perRound := 0.0
	for _, device := range p.network.Devices {
		perRound += p.Program.Timing.Period / (device.Compute * float64(p.Scenario.Strategy.Value.Common().Steps()))
	}
	return int(min(math.Ceil(float64(updates)*float64(len(p.Names))/perRound), math.MaxInt32))
}

func (p *Plan) medianLatency() float64 {
	channels := p.channels()
	if len(channels) == 0 {
		return 0
	}
	slices.SortFunc(channels, func(a, b plan.Channel) int { return cmp.Compare(a.Latency, b.Latency) })
	return channels[len(channels)/2].Latency
}

// checkAsynchronous refuses what needs agents to work in rounds.
func (p *Plan) checkAsynchronous() error {
	s := p.Scenario
	switch {
	case !p.asynchronous():
	case p.Subspace == nil:
		return section.Errorf("strategy", "the %s task is a recursion over rounds, which %s does not have", s.Task.Kind, s.Strategy.Kind)
	case learn.Exchanges(s.Strategy.Value) > 1:
		return section.Errorf("strategy", "%s is asynchronous, so it cannot have several exchanges in a round", s.Strategy.Kind)
	case slices.Min(p.dims) != slices.Max(p.dims):
		return section.Errorf("strategy", "%s is asynchronous, so all agents must be of one size", s.Strategy.Kind)
	case s.Observer != nil:
		p.Notes = append(p.Notes, "The observer sees each asynchronous agent's latest message, but not whom it went to or when it arrived. "+
			"So it vouches for no link, weight or change, and its ranking may be no better than chance.")
	}
	return nil
}

// SharesChance reports whether the network's timing makes all trials go the same random way.
func (p *Plan) SharesChance() bool {
	mode := p.Program.Timing.Mode
	return mode == plan.Ticking || mode == plan.Deadline && p.Scenario.Network != nil && p.Scenario.Network.Jitter > 0
}

// missesFrames reports whether frames may miss their rounds without any fault.
func (p *Plan) missesFrames() bool {
	return p.Program.Deadlines || p.Program.Timing.Mode == plan.Deadline
}
