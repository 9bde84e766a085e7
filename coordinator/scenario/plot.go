package scenario

import (
	"github.com/psimesh/psimesh/proto/section"
)

// What curves can be drawn against.
const (
	PlotRounds  = "rounds"
	PlotSeconds = "seconds"
)

// Plot says how a comparison's plots look. What is not set is chosen from the data.
type Plot struct {
	Width  float64 `json:"width,omitempty" min:"2" max:"20" doc:"of one panel, in inches; 6 if not set"`
	Height float64 `json:"height,omitempty" min:"1.5" max:"20" doc:"in inches; 5/8 of the width if not set"`
	X      string  `json:"x,omitempty" enum:"rounds,seconds" doc:"what curves are drawn against; seconds if every run has the simulated clock, and else rounds. Seconds need that clock or a pace"`
	// Each of these is an axis, in whichever plots have it.
	Rounds  PlotAxis `json:"rounds,omitzero" doc:"the axis of rounds"`
	Seconds PlotAxis `json:"seconds,omitzero" doc:"the axis of time"`
	Error   PlotAxis `json:"error,omitzero" doc:"the axis of the curves' error, in dB"`
	Bytes   PlotAxis `json:"bytes,omitzero" doc:"the axis of bytes"`
	Swept   PlotAxis `json:"swept,omitzero" doc:"the axis of swept values or cases"`
	Figure  PlotAxis `json:"figure,omitzero" doc:"the axis of the first figure, against the swept values"`
}

// PlotAxis overrides what an axis would be.
type PlotAxis struct {
	Label string   `json:"label,omitempty" doc:"its text"`
	Min   *float64 `json:"min,omitempty" min:"-1e100" max:"1e100" doc:"where it begins"`
	Max   *float64 `json:"max,omitempty" min:"-1e100" max:"1e100" doc:"where it ends"`
	Scale string   `json:"scale,omitempty" enum:"linear,log" doc:"by default log for bytes, and for values that span decades"`
}

// Validate implements section.Validator.
func (a *PlotAxis) Validate() error {
	switch {
	case a.Min != nil && a.Max != nil && *a.Min >= *a.Max:
		return section.Errorf("max", "it must be above min, which is %g", *a.Min)
	case a.Scale == "log" && (a.Min != nil && *a.Min <= 0 || a.Max != nil && *a.Max <= 0):
		return section.Errorf("scale", "a logarithmic axis needs limits above 0")
	}
	return nil
}

// Validate implements section.Validator.
func (p *Plot) Validate() error {
	if p.Error.Scale == "log" {
		return section.Errorf("error.scale", "the error is in dB, which is logarithmic already")
	}
	return nil
}
