package schedule

import (
	"slices"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// MaxRoundsLate bounds the frames that are kept on their way, where rounds have a deadline.
const MaxRoundsLate = 1000

// shapes reports whether a part changes how long agents or links take.
func (p *part) shapes() bool { return does[fault.LinkShaper](p) || does[fault.AgentShaper](p) }

// checkTiming refuses a part that the run's timing has no place for. Where rounds do not
// close at a deadline, it turns a delay that is given as a time into latency.
func (s *Schedule) checkTiming(p *part) error {
	mode := s.setting.Timing.Mode
	if delay, ok := p.choice.Value.(*fault.Delay); ok && delay.Time != nil && (mode == plan.Waiting || mode == plan.Ticking) {
		latency := &fault.Latency{Window: delay.Window, LinkScope: delay.LinkScope, Add: *delay.Time, Jitter: delay.Jitter}
		p.choice = section.Choice[fault.Fault]{Kind: "latency", Value: latency}
	}
	forger, forges := p.choice.Value.(fault.Forger)
	switch {
	case forges && forger.Forges() && mode == plan.Ticking:
		return section.Errorf("attack", "it needs the honest values of one round, which asynchronous agents do not have; use sign-flip, noise or constant")
	case p.shapes() && mode == plan.Untimed:
		return section.Errorf("kind", "%s bears only on how long things take, and this run keeps no time; use clock: simulated, or a network with a deadline", p.choice.Kind)
	}
	return nil
}

// checkShaping finds out whether a part changes any agent or link of the plan, and refuses what a round cannot hold.
func (s *Schedule) checkShaping(p *part) error {
	timing := s.setting.Timing
	p.idle = p.shapes()
	if shaper, ok := p.choice.Value.(fault.AgentShaper); ok {
		for _, k := range p.network.Scope.Agents {
			a := s.setting.Agents[k]
			device := a.Device
			shaper.ShapeAgent(&device)
			p.idle = p.idle && device == a.Device
		}
	}
	if shaper, ok := p.choice.Value.(fault.LinkShaper); ok {
		for _, link := range p.network.Scope.Links {
			a := s.setting.Agents[link.To]
			i, _ := slices.BinarySearch(a.Neighbours, link.From)
			channel := a.Channels[i]
			shaper.ShapeLink(&channel)
			p.idle = p.idle && channel == a.Channels[i]
			if timing.Mode == plan.Deadline && timing.Periods(channel.Latency+channel.Jitter) > MaxRoundsLate {
				return section.Errorf("kind", "a frame would be more than the limit of %d rounds late at this pace", MaxRoundsLate)
			}
		}
	}
	return nil
}
