package schedule

import (
	"slices"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto/plan"
)

// networkLags returns by how many rounds the network makes each link's frames miss the deadline, as the faults have left it.
// As for faults, jitter counts with the middle of its range, and a sender that skips rounds as at least 1.
func (s *Schedule) networkLags() map[fault.Link]float64 {
	timing, lags := s.setting.Timing, map[fault.Link]float64{}
	if timing.Mode != plan.Deadline {
		return lags
	}
	agents := s.shapedAgents()
	deadline := timing.Deadline / float64(learn.Exchanges(s.setting.Strategy))
	for k, receiver := range agents {
		for i, l := range receiver.Neighbours {
			sender, channel := agents[l], receiver.Channels[i]
			compute := sender.Device.Compute * float64(s.setting.Strategy.Common().Steps())
			skipped := float64(max(timing.Periods(compute)-1, 0))
			// A link that is busy for longer loses frames, for which each agent damps itself.
			transmit := min(s.transmitSeconds(sender, receiver, channel), timing.Period)
			before := compute - float64(skipped*timing.Period) + transmit - deadline
			late := timing.Periods(before+channel.Travel(0)) + timing.Periods(before+channel.Travel(1))
			lags[fault.Link{From: l, To: k}] = max(float64(late)/2, min(skipped, 1))
		}
	}
	return lags
}

// transmitSeconds leaves out compressed frames, whose size only the agents know.
func (s *Schedule) transmitSeconds(sender, receiver plan.Agent, channel plan.Channel) float64 {
	if s.setting.Compressed {
		return 0
	}
	bits := 8 * s.setting.Timing.FrameBytes
	if bits == 0 {
		for _, width := range s.setting.Strategy.Widths(sender.Shard.Dim) {
			bits += 64 * float64(width)
		}
	}
	upload := plan.Transfer(bits*float64(len(sender.Neighbours)), sender.Device.Uplink)
	download := plan.Transfer(bits*float64(len(receiver.Neighbours)), receiver.Device.Downlink)
	return channel.Transmit(bits, upload, download)
}

// shapedAgents returns the plan's agents, with their devices and channels under the faults that act now.
func (s *Schedule) shapedAgents() []plan.Agent {
	agents := slices.Clone(s.setting.Agents)
	for k := range agents {
		agents[k].Channels = slices.Clone(agents[k].Channels)
	}
	for _, p := range s.acting() {
		if shaper, ok := p.choice.Value.(fault.AgentShaper); ok {
			for _, k := range p.network.Scope.Agents {
				shaper.ShapeAgent(&agents[k].Device)
			}
		}
		if shaper, ok := p.choice.Value.(fault.LinkShaper); ok {
			for _, link := range p.network.Scope.Links {
				i, _ := slices.BinarySearch(agents[link.To].Neighbours, link.From)
				shaper.ShapeLink(&agents[link.To].Channels[i])
			}
		}
	}
	return agents
}
