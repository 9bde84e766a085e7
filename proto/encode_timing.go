package proto

import (
	"github.com/psimesh/psimesh/proto/internal/schema"
	"github.com/psimesh/psimesh/proto/plan"
)

func encodeTiming(t plan.Timing) *schema.Timing {
	return &schema.Timing{Mode: int64(t.Mode), Period: t.Period, Deadline: t.Deadline, FrameBytes: t.FrameBytes}
}

func decodeTiming(m *schema.Timing) plan.Timing {
	return plan.Timing{Mode: plan.TimingMode(m.GetMode()), Period: m.GetPeriod(), Deadline: m.GetDeadline(), FrameBytes: m.GetFrameBytes()}
}

func encodeAccess(a plan.Agent) *schema.Access {
	if a.Device == (plan.Device{}) && a.Channels == nil {
		return nil
	}
	return &schema.Access{
		Compute: a.Device.Compute, Uplink: a.Device.Uplink, Downlink: a.Device.Downlink,
		Latencies:  each(a.Channels, func(c plan.Channel) float64 { return c.Latency }),
		Jitters:    each(a.Channels, func(c plan.Channel) float64 { return c.Jitter }),
		Bandwidths: each(a.Channels, func(c plan.Channel) float64 { return c.Bandwidth }),
	}
}

func decodeDevice(m *schema.Access) plan.Device {
	return plan.Device{Compute: m.GetCompute(), Uplink: m.GetUplink(), Downlink: m.GetDownlink()}
}

func decodeChannels(m *schema.Access) (channels []plan.Channel) {
	for i := range min(len(m.GetLatencies()), len(m.GetJitters()), len(m.GetBandwidths())) {
		channels = append(channels, plan.Channel{Latency: m.Latencies[i], Jitter: m.Jitters[i], Bandwidth: m.Bandwidths[i]})
	}
	return channels
}
