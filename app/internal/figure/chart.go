package figure

import (
	"cmp"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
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

	mark mark
	ink  color.NRGBA // by default, that of its place in the chart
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

	look       scenario.Plot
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
	c = draw.Crop(legend(c, ch.keys()), 0, -margin, 0, 0)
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
	ink := cmp.Or(ch.Series[i].ink, inks[i%len(inks)])
	return marker{shapes[i%len(shapes)], ink}, pen(ink, 1.2, dashes[i%len(dashes)]...)
}

func (ch Chart) keys() (keys []key) {
	if ch.Heading != "" {
		keys = append(keys, key{text: ch.Heading})
	}
	for i, s := range ch.Series {
		m, style := ch.style(i)
		switch {
		case s.Name == "" || len(s.X) == 0:
		case len(s.Y) == 0:
			keys = append(keys, key{s.Name, func(draw.Canvas, vg.Point) {}})
		case s.mark == asLine && len(ch.Series) == 1:
			keys = append(keys, lineKey(s.Name, style))
		case s.mark == asLine || s.mark == asMarkers:
			keys = append(keys, key{s.Name, func(c draw.Canvas, at vg.Point) {
				lineKey("", style).swatch(c, at)
				m.draw(c, at, false)
			}})
		case s.mark == asPoints:
			keys = append(keys, key{s.Name, func(c draw.Canvas, at vg.Point) { m.draw(c, at, false) }})
		case s.mark == asCrosses:
			keys = append(keys, key{s.Name, func(c draw.Canvas, at vg.Point) { stroke(c, pen(m.ink, 1.2), cross(at, 2.5)) }})
		default:
			keys = append(keys, dotKey(s.Name, m.ink))
		}
	}
	if slices.ContainsFunc(ch.Series, func(s Series) bool { return slices.ContainsFunc(s.Theory, drawable) }) {
		name := "theory"
		if len(ch.Faults) > 0 {
			name = "theory without faults"
		}
		keys = append(keys, lineKey(name, pen(black, 1, dotted...)))
	}
	if slices.ContainsFunc(ch.Series, func(s Series) bool { return slices.Contains(s.Unsettled, true) }) {
		keys = append(keys, key{"hollow: not settled", func(c draw.Canvas, at vg.Point) { marker{shapes[0], black}.draw(c, at, true) }})
	}
	return keys
}

// Plot implements plot.Plotter.
func (ch Chart) Plot(c draw.Canvas, p *plot.Plot) {
	a := area{Canvas: c, chart: ch, plot: p}
	a.x, a.y = p.Transforms(&c)
	a.grid()
	a.shadeFaults()
	for i, s := range ch.Series {
		m, _ := ch.style(i)
		a.interval(s, m.ink)
	}
	empty := true
	for i, s := range ch.Series {
		m, style := ch.style(i)
		runs := a.runs(s.X, s.Y)
		a.series(s.mark, runs, style)
		a.theory(s, m.ink)
		empty = empty && len(runs) == 0
	}
	for i, s := range ch.Series {
		a.markers(i, s)
	}
	if empty {
		c.FillText(lettering(textSize, text.XCenter), c.Center(), "no values to draw")
	}
}

// area is the inside of a chart's axes.
type area struct {
	draw.Canvas
	chart Chart
	plot  *plot.Plot
	x, y  func(float64) vg.Length
}

func (a area) grid() {
	for _, t := range a.plot.Y.Tick.Marker.Ticks(a.plot.Y.Min, a.plot.Y.Max) {
		a.StrokeLine2(pen(mist, 0.5), a.Min.X, a.y(t.Value), a.Max.X, a.y(t.Value))
	}
}

// runs places values, and splits them at gaps.
func (a area) runs(xs, ys []float64) (runs [][]vg.Point) {
	var run []vg.Point
	for i := range min(len(xs), len(ys)) {
		if a.chart.X.shows(xs[i]) && a.chart.Y.shows(ys[i]) {
			run = append(run, vg.Point{X: a.x(xs[i]), Y: a.y(ys[i])})
		} else if run != nil {
			runs, run = append(runs, run), nil
		}
	}
	if run != nil {
		runs = append(runs, run)
	}
	return runs
}

func (a area) series(m mark, runs [][]vg.Point, style draw.LineStyle) {
	var filled, stroked vg.Path
	for _, run := range runs {
		if m == asLine || m == asMarkers {
			a.StrokeLines(style, a.ClipLinesXY(thinned(run, style))...)
		}
		for _, at := range run {
			switch {
			case !a.Contains(at) && m == asLine:
			case m == asDots || m == asLine && len(run) == 1:
				filled = append(filled, disc(at, 1.4)...)
			case m == asCrosses:
				stroked = append(stroked, cross(at, 2.2)...)
			case m == asStems:
				filled, stroked = append(filled, disc(at, 2)...), append(stroked, segment(vg.Point{X: at.X, Y: a.y(0)}, at)...)
			case m == asBars:
				half := min(0.4*a.Size().X/vg.Length(len(run)+2), 6)
				filled = append(filled, box(at.X-half, a.y(0), at.X+half, at.Y)...)
			}
		}
	}
	fill(a, style.Color, filled)
	stroke(a.Canvas, pen(style.Color, 0.9), stroked)
}

// markers are drawn last, so that no line covers them.
func (a area) markers(i int, s Series) {
	m, _ := a.chart.style(i)
	switch {
	case s.mark == asLine && len(a.chart.Series) > 1:
		a.markLine(a.runs(s.X, s.Y), m, i, len(a.chart.Series))
	case s.mark == asMarkers || s.mark == asPoints:
		for j := range min(len(s.X), len(s.Y)) {
			if runs := a.runs(s.X[j:j+1], s.Y[j:j+1]); runs != nil && a.chart.X.within(s.X[j]) && a.chart.Y.within(s.Y[j]) {
				m.draw(a.Canvas, runs[0][0], j < len(s.Unsettled) && s.Unsettled[j])
			}
		}
	}
}

// interval draws a band round a line, and bars through markers.
func (a area) interval(s Series, ink color.NRGBA) {
	xs := make([]float64, min(len(s.X), len(s.Low), len(s.High)))
	for i := range xs {
		if xs[i] = s.X[i]; !a.chart.Y.shows(s.Low[i]) || !a.chart.Y.shows(s.High[i]) {
			xs[i] = math.NaN()
		}
	}
	highs := a.runs(xs, s.High)
	for i, lows := range a.runs(xs, s.Low) {
		if s.mark == asLine {
			back := means(highs[i])
			slices.Reverse(back)
			a.FillPolygon(translucent(ink, uint8(min(0x40, 0xc0/len(a.chart.Series)+4))), a.ClipPolygonXY(append(means(lows), back...)))
			continue
		}
		for j, low := range lows {
			high, whisker := highs[i][j], vg.Point{X: 2.5}
			bar := [][]vg.Point{{low, high}, {low.Sub(whisker), low.Add(whisker)}, {high.Sub(whisker), high.Add(whisker)}}
			a.StrokeLines(pen(ink, 0.8), a.ClipLinesXY(bar...)...)
		}
	}
}

func (a area) theory(s Series, ink color.NRGBA) {
	xs, ys := s.X, s.Theory
	if len(ys) == 1 {
		xs, ys = []float64{a.plot.X.Min, a.plot.X.Max}, []float64{ys[0], ys[0]}
	}
	if len(a.chart.Series) == 1 || s.mark == asDots {
		ink = black // it would be lost in its own series
	}
	for _, run := range a.runs(xs, ys) {
		if s.mark != asPoints && len(run) > 1 || len(s.Theory) == 1 {
			a.StrokeLines(pen(ink, 1, dotted...), a.ClipLinesXY(extremes(run))...)
			continue
		}
		for _, at := range run {
			a.StrokeLines(pen(ink, 1, dotted...), a.ClipLinesXY([]vg.Point{{X: at.X - 9, Y: at.Y}, {X: at.X + 9, Y: at.Y}})...)
		}
	}
}

// shadeFaults tints the rounds in which any fault acts, and names the first few along the top.
func (a area) shadeFaults() {
	const named, rowHeight = 6, 13
	var spans [][2]vg.Length
	var names []string
	for _, w := range a.chart.Faults {
		from, to := max(a.chart.faultX(w.From), a.plot.X.Min), a.plot.X.Max
		if w.To > 0 {
			to = min(to, a.chart.faultX(w.To))
		}
		if !w.Disabled && from <= to {
			spans, names = append(spans, [2]vg.Length{a.x(from), max(a.x(to), a.x(from)+1)}), append(names, label(w.Name, 24))
		}
	}
	shaded := a.Min.X
	for _, span := range slices.SortedFunc(slices.Values(spans), func(a, b [2]vg.Length) int { return cmp.Compare(a[0], b[0]) }) {
		if span[1] > shaded {
			fill(a, translucent(orange, 0x20), box(max(span[0], shaded), a.Min.Y, span[1], a.Max.Y))
			shaded = span[1]
		}
	}
	style := lettering(smallText, text.XLeft)
	row := -1
	for i, span := range spans {
		first := i == 0 || names[i] != names[i-1] // a fault that comes and goes keeps its row
		if first {
			row++
		}
		if row == named {
			break
		}
		top := a.Max.Y - rowHeight*vg.Length(row)
		fill(a, orange, box(span[0], top-1.5, span[1], top))
		if first {
			a.FillText(style, vg.Point{X: min(span[0]+2, a.Max.X-style.Width(names[i])), Y: top - 7}, names[i])
		}
	}
}
