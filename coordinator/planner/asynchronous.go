package planner

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

func (p *Plan) asynchronous() bool {
	return learn.ClockOf(p.Scenario.Strategy.Value) != learn.Synchronous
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
