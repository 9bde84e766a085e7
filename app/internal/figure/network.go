package figure

import (
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r2"
	"gonum.org/v1/plot/palette/moreland"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/internal/curve"
	"github.com/psimesh/psimesh/internal/format"
)

// Past these, a drawing is too dense to read.
const (
	MaxDrawnAgents = 300
	maxDrawnLinks  = 2000
	maxNamedAgents = 64
)

// Network is a graph, laid out once. A large one keeps only its size.
type Network struct {
	Agents, LinkCount int
	Directed          bool
	Names             []string
	Taps              []int
	Links             []graph.Link
	// Points are in the figure's own units, from its lower left corner.
	Points        []r2.Vec
	Radius        float64
	Width, Height float64
}

// NewNetwork lays a graph out.
func NewNetwork(g *graph.Graph, taps []int) *Network {
	const left, right, bottom, top = 26, 76, 20, 34
	links := g.Links()
	n := &Network{Agents: g.Agents(), LinkCount: len(links), Directed: g.Directed, Width: panelWidth, Height: panelHeight}
	if n.Agents > MaxDrawnAgents {
		return n
	}
	n.Names = g.Names
	n.Taps = taps
	n.Points = layOut(g, links)
	n.Radius = min(48/math.Sqrt(float64(n.Agents)), 9)
	if len(links) <= maxDrawnLinks {
		n.Links = links
	}
	fit(n.Points, r2.Vec{X: n.Width - left - right, Y: n.Height - bottom - top})
	separate(n.Points, 2.2*n.Radius)
	for k, p := range n.Points {
		n.Points[k] = r2.Add(p, r2.Vec{X: left, Y: bottom})
	}
	return n
}

// Figure draws the network with each agent's MSD, which may be nil, and what is
// wrong with it. A large network gets a histogram of the errors.
func (n *Network) Figure(errors []float64, state schedule.State) *Figure {
	levels := make([]float64, n.Agents)
	for k := range levels {
		levels[k] = math.NaN()
		if k < len(errors) {
			levels[k] = curve.Decibels(errors[k])
		}
	}
	size := format.Count(n.Agents, "agent") + " and " + format.Count(n.LinkCount, "link")
	if n.Points == nil {
		caption := size + " are too many to draw."
		if len(state.Down)+len(state.Cut) > 0 {
			caption += fmt.Sprintf(" Agents down: %d; link directions cut: %d.", len(state.Down), len(state.Cut))
		}
		return histogram(levels).Figure("network", "Errors across the network", caption)
	}
	caption := size + "."
	if len(n.Links) < n.LinkCount {
		caption += " The links are too many to draw."
	}
	return panels(panelWidth, panelHeight, func(c draw.Canvas) {
		legend(c, n.legendEntries(state))
		n.drawLinks(c, state)
		colours := newScale(levels)
		colours.drawBar(c)
		n.drawAgents(c, colours, levels, state)
	}).named("network", "Network", caption)
}

var (
	cutPen = pen(vermilion, 1.2, 3, 2)
	tapPen = pen(black, 1.6)
)

func drawDown(c draw.Canvas, at vg.Point, radius vg.Length) {
	fill(c, black, disc(at, radius))
	stroke(c, pen(white, radius/5), cross(at, radius/2))
}

func drawByzantine(c draw.Canvas, at vg.Point, radius vg.Length) {
	stroke(c, pen(vermilion, 1.4), box(at.X-radius, at.Y-radius, at.X+radius, at.Y+radius))
}

func (n *Network) legendEntries(state schedule.State) (legendEntries []legendEntry) {
	if len(n.Taps) > 0 {
		legendEntries = append(legendEntries, legendEntry{"tap", func(c draw.Canvas, at vg.Point) { stroke(c, tapPen, disc(at, 4)) }})
	}
	if len(state.Down) > 0 {
		legendEntries = append(legendEntries, legendEntry{"down", func(c draw.Canvas, at vg.Point) { drawDown(c, at, 4.5) }})
	}
	if len(state.Byzantine) > 0 {
		legendEntries = append(legendEntries, legendEntry{"byzantine", func(c draw.Canvas, at vg.Point) { drawByzantine(c, at, 4) }})
	}
	if len(state.Cut) > 0 {
		legendEntries = append(legendEntries, lineEntry("cut", cutPen))
	}
	return legendEntries
}

func (n *Network) at(k int) vg.Point {
	return vg.Point{X: vg.Length(n.Points[k].X), Y: vg.Length(n.Points[k].Y)}
}

func (n *Network) drawLinks(c draw.Canvas, state schedule.State) {
	cut := map[graph.Link]bool{}
	for _, l := range state.Cut {
		cut[graph.Link{From: l.From, To: l.To}] = true
	}
	var whole, broken []graph.Link
	for _, l := range n.Links {
		if cut[l] || !n.Directed && cut[graph.Link{From: l.To, To: l.From}] {
			broken = append(broken, l)
		} else {
			whole = append(whole, l)
		}
	}
	width := vg.Length(min(max(9/math.Sqrt(float64(len(n.Links))), 0.3), 1))
	n.strokeLinks(c, pen(silver, width), whole)
	n.strokeLinks(c, cutPen, broken)
}

// strokeLinks gives a directed link a head, where it meets its receiver.
func (n *Network) strokeLinks(c draw.Canvas, style draw.LineStyle, links []graph.Link) {
	c.SetLineStyle(style)
	for _, l := range links {
		from, to := n.at(l.From), n.at(l.To)
		c.Stroke(segment(from, to))
		if length := math.Hypot(float64(to.X-from.X), float64(to.Y-from.Y)); n.Directed && length > 0 {
			back := from.Sub(to).Scale(vg.Length(1 / length))
			tip := to.Add(back.Scale(vg.Length(n.Radius)))
			side := vg.Point{X: -back.Y, Y: back.X}.Scale(2)
			c.FillPolygon(style.Color, []vg.Point{tip, tip.Add(back.Scale(6)).Add(side), tip.Add(back.Scale(6)).Sub(side)})
		}
	}
}

func (n *Network) drawAgents(c draw.Canvas, s scale, levels []float64, state schedule.State) {
	radius := vg.Length(n.Radius)
	for k := range n.Points {
		rim := pen(grey, 0.4)
		if slices.Contains(n.Taps, k) {
			rim = pen(black, min(tapPen.Width, radius/3))
		}
		fill(c, s.colour(levels[k]), disc(n.at(k), radius))
		stroke(c, rim, disc(n.at(k), radius))
	}
	n.drawNames(c)
	for _, k := range state.Byzantine {
		drawByzantine(c, n.at(k), radius+1.5)
	}
	for _, k := range state.Down {
		drawDown(c, n.at(k), radius)
	}
}

// drawNames writes short names inside their agents, and others below.
func (n *Network) drawNames(c draw.Canvas) {
	if n.Agents > maxNamedAgents {
		return
	}
	style := textStyle(vg.Length(min(n.Radius*1.1, smallText)), text.XCenter)
	offset := vg.Point{}
	if slices.ContainsFunc(n.Names, func(name string) bool { return len(name) > 2 }) {
		offset.Y = -vg.Length(n.Radius) - style.Font.Size/2 - 1
	}
	for k, name := range n.Names {
		c.FillText(style, n.at(k).Add(offset), label(name, 12))
	}
}

// scale colours errors from low to high, in dB.
type scale struct{ low, high float64 }

// newScale spans a few dB at least, so that equal errors look equal.
func newScale(levels []float64) scale {
	const minSpan = 6
	s := scale{math.Inf(1), math.Inf(-1)}
	for _, level := range levels {
		if drawable(level) {
			s.low, s.high = min(s.low, level), max(s.high, level)
		}
	}
	if s.low > s.high {
		return scale{}
	}
	room := max(minSpan-(s.high-s.low), 0) / 2
	return scale{math.Floor(s.low - room), math.Ceil(s.high + room)}
}

func (s scale) colour(level float64) color.Color {
	if math.IsNaN(level) || s == (scale{}) {
		return white
	}
	// The darkest ends are left out, so that names stay readable.
	colours := moreland.SmoothBlueRed()
	colours.SetMax(1)
	colour, _ := colours.At(0.12 + 0.76*min(max((level-s.low)/(s.high-s.low), 0), 1)) // within the range
	return colour
}

// drawBar draws the scale down the right side.
func (s scale) drawBar(c draw.Canvas) {
	const steps, barWidth = 24, 8
	if s == (scale{}) {
		return
	}
	left := c.Max.X - 42
	bottom := c.Min.Y + 20
	height := c.Size().Y - 60
	for i := range steps {
		fill(c, s.colour(s.low+(s.high-s.low)*(float64(i)+0.5)/steps), box(left, bottom+height*vg.Length(i)/steps, left+barWidth, bottom+height))
	}
	style := textStyle(smallText, text.XLeft)
	c.FillText(style, vg.Point{X: left, Y: bottom + height + 12}, "MSD (dB)")
	for _, t := range linearTicks(s.low, s.high) {
		c.FillText(style, vg.Point{X: left + barWidth + 3, Y: bottom + height*vg.Length((t.Value-s.low)/(s.high-s.low))}, t.Label)
	}
}

func histogram(levels []float64) Chart {
	const bins = 40
	s, bars := newScale(levels), Series{mark: asBars}
	if width := (s.high - s.low) / bins; width > 0 {
		for i := range bins {
			bars.add(s.low+width*(float64(i)+0.5), 0)
		}
		for _, level := range levels {
			if drawable(level) {
				bars.Y[min(int((level-s.low)/width), bins-1)]++
			}
		}
	}
	return Chart{X: Axis{Label: "an agent's MSD (dB)"}, Y: Axis{Label: "agents", Include: []float64{0}}, Series: []Series{bars}}
}
