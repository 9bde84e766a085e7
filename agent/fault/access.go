package fault

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// Access changes the links by which agents reach the network, which all their frames share.
type Access struct {
	Window
	AgentScope
	Uplink   section.Rate `json:"uplink,omitempty" doc:"what all the frames that an agent sends share, in place of the network's"`
	Downlink section.Rate `json:"downlink,omitempty" doc:"the same for those that it receives"`
}

// Describe implements Describer.
func (a *Access) Describe() string {
	var rates []string
	if a.Uplink > 0 {
		rates = append(rates, fmt.Sprintf("sends at %v", a.Uplink))
	}
	if a.Downlink > 0 {
		rates = append(rates, fmt.Sprintf("receives at %v", a.Downlink))
	}
	return "an agent " + strings.Join(rates, " and ")
}

// Disturbs implements Fault.
func (*Access) Disturbs() learn.Disturbance { return 0 }

// Validate implements section.Validator.
func (a *Access) Validate() error {
	if a.Uplink == 0 && a.Downlink == 0 {
		return section.Errorf("uplink", "give an uplink or a downlink, such as 1Mbit/s")
	}
	return nil
}

// ShapeAgent implements AgentShaper.
func (a *Access) ShapeAgent(d *plan.Device) {
	d.Uplink = cmp.Or(float64(a.Uplink), d.Uplink)
	d.Downlink = cmp.Or(float64(a.Downlink), d.Downlink)
}
