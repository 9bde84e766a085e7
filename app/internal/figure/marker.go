package figure

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// The numbers of dashes and of shapes have no common factor, so that lines can be told apart in black and white.
var (
	dashes = [][]vg.Length{nil, {6, 2}, {6, 2, 1.5, 2}, {3, 2}, {10, 3}}
	shapes = []shape{{corners: 12, size: 1}, {4, 1.0 / 8, 1.2}, {3, 0, 1.35}, {4, 0, 1.3}, {3, 0.5, 1.35}, {3, 0.25, 1.35}, {3, 0.75, 1.35}}
	dotted = []vg.Length{1, 1.6}
)

// shape is a regular polygon with a corner at the top, turned by a share of a full turn.
type shape struct {
	corners    int
	turn, size float64
}

// marker is what stands at a series' points.
type marker struct {
	shape
	colour color.NRGBA
}

func (m marker) draw(c draw.Canvas, centre vg.Point, hollow bool) {
	const radius = 2.6
	var path vg.Path
	for i := range m.corners {
		sin, cos := math.Sincos(2 * math.Pi * (m.turn + float64(i)/float64(m.corners)))
		corner := centre.Add(vg.Point{X: vg.Length(sin), Y: vg.Length(cos)}.Scale(vg.Length(radius * m.size)))
		if i == 0 {
			path.Move(corner)
		} else {
			path.Line(corner)
		}
	}
	path.Close()
	if hollow {
		fill(c, white, path)
		stroke(c, pen(m.colour, 0.9), path)
		return
	}
	fill(c, m.colour, path)
}
