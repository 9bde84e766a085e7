// Package network resolves a scenario's network section: how long each agent computes, and how
// long frames take on each link.
package network

import (
	"time"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/internal/random"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// Section is the network section. What it leaves out takes no time.
type Section struct {
	Latency    section.Duration                   `json:"latency,omitempty" or:"Latencies" doc:"one way; or by link, with the keys below"`
	Jitter     section.Duration                   `json:"jitter,omitempty" doc:"each frame's latency is drawn uniformly from within this much of its link's"`
	Bandwidth  section.Rate                       `json:"bandwidth,omitempty" or:"Bandwidths" doc:"of each link and direction, such as 100Mbit/s; or by link, with the keys below"`
	Uplink     section.PerAgent[section.Rate]     `json:"uplink,omitzero" doc:"what all the frames that an agent sends share; per agent"`
	Downlink   section.PerAgent[section.Rate]     `json:"downlink,omitzero" doc:"what all the frames that an agent receives share; per agent"`
	Compute    section.PerAgent[section.Duration] `json:"compute,omitzero" doc:"the time of one gradient; per agent"`
	FrameBytes float64                            `json:"frame_bytes,omitempty" above:"0" doc:"what each model or gradient in a frame counts for before compression, so that a small model can stand for a large one; by default its true size"`

	Latencies  Latencies            `json:"-"`
	Bandwidths ByLink[section.Rate] `json:"-"`
}

// Setting is what a Section is resolved in.
type Setting struct {
	Seed   uint64
	Graph  *graph.Graph
	Source graph.Source
	Groups section.Groups
	Files  section.Files
}

// Network is a resolved Section.
type Network struct {
	Devices  []plan.Device
	Channels [][]plan.Channel // by receiver, in the order of its neighbours
	Notes    []string
}

// Resolve gives each agent and link its figures.
func (s *Section) Resolve(setting Setting) (*Network, error) {
	n := &Network{}
	if err := n.resolveDevices(s, setting); err != nil {
		return nil, err
	}
	latency, err := s.Latencies.resolve(s.Latency, setting, &n.Notes)
	if err != nil {
		return nil, section.Within("latency", err)
	}
	bandwidth, err := resolveBandwidths(s.Bandwidths, s.Bandwidth, setting, &n.Notes)
	if err != nil {
		return nil, section.Within("bandwidth", err)
	}
	for k, neighbours := range setting.Graph.Neighbours {
		channels := make([]plan.Channel, len(neighbours))
		for i := range channels {
			channels[i] = plan.Channel{Latency: latency[k][i] / perSecond, Jitter: time.Duration(s.Jitter).Seconds(), Bandwidth: bandwidth[k][i]}
		}
		n.Channels = append(n.Channels, channels)
	}
	return n, nil
}

const perSecond = float64(time.Second)

func (n *Network) resolveDevices(s *Section, setting Setting) error {
	compute, err := draw("compute", s.Compute, setting)
	if err != nil {
		return err
	}
	uplink, err := draw("uplink", s.Uplink, setting)
	if err != nil {
		return err
	}
	downlink, err := draw("downlink", s.Downlink, setting)
	if err != nil {
		return err
	}
	for k := range setting.Graph.Names {
		n.Devices = append(n.Devices, plan.Device{Compute: float64(compute[k]) / perSecond, Uplink: float64(uplink[k]), Downlink: float64(downlink[k])})
	}
	return nil
}

func draw[T section.Quantity](key string, value section.PerAgent[T], setting Setting) ([]T, error) {
	if value.Values == nil {
		return make([]T, setting.Graph.Agents()), nil
	}
	draws := random.NewKey(setting.Seed, "network."+key)
	values, err := value.Draw(setting.Graph.Names, func(agent int) float64 { return draws.At(agent, 0, 0).Rand().Float64() })
	return values, section.Within(key, err)
}
