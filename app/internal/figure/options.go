package figure

import (
	"cmp"

	"gonum.org/v1/plot/vg"

	"github.com/psimesh/psimesh/coordinator/scenario"
)

// With returns the axis as the user asked for it.
func (a Axis) With(asked scenario.PlotAxis) Axis {
	a.Label = cmp.Or(asked.Label, a.Label)
	if a.Categories != nil {
		return a
	}
	a.Min, a.Max = asked.Min, asked.Max
	switch {
	case asked.Scale != "":
		a.Log = asked.Scale == "log"
	case a.Min != nil && *a.Min <= 0, a.Max != nil && *a.Max <= 0:
		a.Log = false
	}
	return a
}

// With returns the chart at the size, and on the X axis, that the user asked for. Its text keeps its size in points.
func (ch Chart) With(asked scenario.Plot) Chart {
	ch.options = asked
	if ch.X.rounds {
		ch.X = ch.X.With(asked.Rounds)
	}
	return ch
}

func (ch Chart) size(width, height vg.Length) (vg.Length, vg.Length) {
	chosen := cmp.Or(vg.Length(ch.options.Width)*vg.Inch, width)
	return chosen, cmp.Or(vg.Length(ch.options.Height)*vg.Inch, chosen*height/width)
}
