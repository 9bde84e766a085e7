package figure

import (
	"cmp"
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/coordinator/schedule"
)

// Series is one line of a chart. NaN and infinite values are gaps.
type Series struct {
	Name      string
	X, Y      []float64
	Low, High []float64 // a confidence interval for each X, or nil
	// Theory is dotted in the same colour: one value for each X, or one for all.
	Theory []float64
	// Unsettled says, for each X or for none, that its marker is hollow.
	Unsettled []bool
	// Clock, where X counts rounds, lets the series be drawn against time.
	Clock Clock

	mark   mark
	colour color.NRGBA // by default, that of its place in the chart
}

func (s *Series) add(x, y float64) {
	s.X = append(s.X, x)
	s.Y = append(s.Y, y)
}

// AddInterval appends a point whose confidence interval extends by spread each way.
func (s *Series) AddInterval(x, y, spread float64) {
	s.add(x, y)
	s.Low = append(s.Low, y-spread)
	s.High = append(s.High, y+spread)
}

// mark is how a series is drawn.
type mark int

const (
	asLine    mark = iota // with a band
	asMarkers             // joined, with error bars
	asPoints              // the same, but not joined
	asDots
	asCrosses
	asBars
	asStems
)

// Chart is series over two axes.
type Chart struct {
	X, Y   Axis
	Series []Series
	Faults []schedule.Window // shaded, where X counts rounds

	// Heading opens the legend.
	Heading string

	options    scenario.Plot
	zoom       *View
	faultClock Clock // once X is in seconds
}

// Figure returns the chart as a figure of one panel.
func (ch Chart) Figure(name, title, caption string) *Figure {
	width, height := ch.size(panelWidth, panelHeight)
	f := panels(width, height, ch.draw).named(name, title, caption)
	f.chart = &ch
	return f
}

func (ch Chart) draw(c draw.Canvas) {
	p, rest := ch.shown().layOut(c)
	p.Draw(rest)
}

// layOut draws the legend, and returns the plot with the room that is left for it.
func (ch Chart) layOut(c draw.Canvas) (*plot.Plot, draw.Canvas) {
	p := plot.New()
	p.BackgroundColor = nil
	var xs, ys [][]float64
	spareX := 0.0
	for _, s := range ch.Series {
		xs = append(xs, s.X)
		ys = append(ys, ch.inView(s.X, s.Y), ch.inView(s.X, s.Low), ch.inView(s.X, s.High))
		if ch.zoom == nil { // else a far level would flatten what is looked at
			ys = append(ys, s.Theory)
		}
		if s.mark != asLine {
			spareX = 0.04
		}
	}
	ch.X.apply(&p.X, spareX, xs...)
	ch.Y.apply(&p.Y, 0.04, ys...)
	p.Add(ch)
	c = draw.Crop(legend(c, ch.legendEntries()), 0, -margin, 0, 0)
	const axisRoom = 30
	fitLabel(&p.X, c.Size().X-axisRoom)
	fitLabel(&p.Y, c.Size().Y-axisRoom)
	return p, c
}

// inView returns the values whose X is within the axis's limits.
func (ch Chart) inView(xs, ys []float64) (shown []float64) {
	for i := range min(len(xs), len(ys)) {
		if ch.X.within(xs[i]) {
			shown = append(shown, ys[i])
		}
	}
	return shown
}

// style returns the marker and the pen of series i.
func (ch Chart) style(i int) (marker, draw.LineStyle) {
	colour := cmp.Or(ch.Series[i].colour, palette[i%len(palette)])
	return marker{shapes[i%len(shapes)], colour}, pen(colour, 1.2, dashes[i%len(dashes)]...)
}

func (ch Chart) legendEntries() (legendEntries []legendEntry) {
	if ch.Heading != "" {
		legendEntries = append(legendEntries, legendEntry{text: ch.Heading})
	}
	for i, s := range ch.Series {
		m, style := ch.style(i)
		switch {
		case s.Name == "" || len(s.X) == 0:
		case len(s.Y) == 0:
			legendEntries = append(legendEntries, legendEntry{s.Name, func(draw.Canvas, vg.Point) {}})
		case s.mark == asLine && len(ch.Series) == 1:
			legendEntries = append(legendEntries, lineEntry(s.Name, style))
		case s.mark == asLine || s.mark == asMarkers:
			legendEntries = append(legendEntries, legendEntry{s.Name, func(c draw.Canvas, at vg.Point) {
				lineEntry("", style).swatch(c, at)
				m.draw(c, at, false)
			}})
		case s.mark == asPoints:
			legendEntries = append(legendEntries, legendEntry{s.Name, func(c draw.Canvas, at vg.Point) { m.draw(c, at, false) }})
		case s.mark == asCrosses:
			legendEntries = append(legendEntries, legendEntry{s.Name, func(c draw.Canvas, at vg.Point) { stroke(c, pen(m.colour, 1.2), cross(at, 2.5)) }})
		default:
			legendEntries = append(legendEntries, dotEntry(s.Name, m.colour))
		}
	}
	if slices.ContainsFunc(ch.Series, func(s Series) bool { return slices.ContainsFunc(s.Theory, drawable) }) {
		name := "theory"
		if len(ch.Faults) > 0 {
			name = "theory without faults"
		}
		legendEntries = append(legendEntries, lineEntry(name, pen(black, 1, dotted...)))
	}
	if slices.ContainsFunc(ch.Series, func(s Series) bool { return slices.Contains(s.Unsettled, true) }) {
		legendEntries = append(legendEntries, legendEntry{"hollow: not settled", func(c draw.Canvas, at vg.Point) { marker{shapes[0], black}.draw(c, at, true) }})
	}
	return legendEntries
}
