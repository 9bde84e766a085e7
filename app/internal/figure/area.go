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
)

// Plot implements plot.Plotter.
func (ch Chart) Plot(c draw.Canvas, p *plot.Plot) {
	a := area{Canvas: c, chart: ch, plot: p}
	a.x, a.y = p.Transforms(&c)
	a.grid()
	a.shadeFaults()
	for i, s := range ch.Series {
		m, _ := ch.style(i)
		a.interval(s, m.colour)
	}
	empty := true
	for i, s := range ch.Series {
		m, style := ch.style(i)
		polylines := a.polylines(s.X, s.Y)
		a.series(s.mark, polylines, style)
		a.theory(s, m.colour)
		empty = empty && len(polylines) == 0
	}
	for i, s := range ch.Series {
		a.markers(i, s)
	}
	if empty {
		c.FillText(textStyle(textSize, text.XCenter), c.Center(), "no values to draw")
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
		a.StrokeLine2(pen(lightGrey, 0.5), a.Min.X, a.y(t.Value), a.Max.X, a.y(t.Value))
	}
}

// polylines places values, and splits them at gaps.
func (a area) polylines(xs, ys []float64) (polylines [][]vg.Point) {
	var line []vg.Point
	for i := range min(len(xs), len(ys)) {
		if a.chart.X.shows(xs[i]) && a.chart.Y.shows(ys[i]) {
			line = append(line, vg.Point{X: a.x(xs[i]), Y: a.y(ys[i])})
		} else if line != nil {
			polylines = append(polylines, line)
			line = nil
		}
	}
	if line != nil {
		polylines = append(polylines, line)
	}
	return polylines
}

func (a area) series(m mark, polylines [][]vg.Point, style draw.LineStyle) {
	var filled, stroked vg.Path
	for _, line := range polylines {
		if m == asLine || m == asMarkers {
			a.StrokeLines(style, a.ClipLinesXY(thinned(line, style))...)
		}
		for _, at := range line {
			switch {
			case !a.Contains(at) && m == asLine:
			case m == asDots || m == asLine && len(line) == 1:
				filled = append(filled, disc(at, 1.4)...)
			case m == asCrosses:
				stroked = append(stroked, cross(at, 2.2)...)
			case m == asStems:
				filled = append(filled, disc(at, 2)...)
				stroked = append(stroked, segment(vg.Point{X: at.X, Y: a.y(0)}, at)...)
			case m == asBars:
				half := min(0.4*a.Size().X/vg.Length(len(line)+2), 6)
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
		a.markLine(a.polylines(s.X, s.Y), m, i, len(a.chart.Series))
	case s.mark == asMarkers || s.mark == asPoints:
		for j := range min(len(s.X), len(s.Y)) {
			if polylines := a.polylines(s.X[j:j+1], s.Y[j:j+1]); polylines != nil && a.chart.X.within(s.X[j]) && a.chart.Y.within(s.Y[j]) {
				m.draw(a.Canvas, polylines[0][0], j < len(s.Unsettled) && s.Unsettled[j])
			}
		}
	}
}

// interval draws a band round a line, and bars through markers.
func (a area) interval(s Series, colour color.NRGBA) {
	xs := make([]float64, min(len(s.X), len(s.Low), len(s.High)))
	for i := range xs {
		xs[i] = s.X[i]
		if !a.chart.Y.shows(s.Low[i]) || !a.chart.Y.shows(s.High[i]) {
			xs[i] = math.NaN()
		}
	}
	highs := a.polylines(xs, s.High)
	for i, lows := range a.polylines(xs, s.Low) {
		if s.mark == asLine {
			back := means(highs[i])
			slices.Reverse(back)
			a.FillPolygon(translucent(colour, uint8(min(0x40, 0xc0/len(a.chart.Series)+4))), a.ClipPolygonXY(append(means(lows), back...)))
			continue
		}
		for j, low := range lows {
			high, whisker := highs[i][j], vg.Point{X: 2.5}
			bar := [][]vg.Point{{low, high}, {low.Sub(whisker), low.Add(whisker)}, {high.Sub(whisker), high.Add(whisker)}}
			a.StrokeLines(pen(colour, 0.8), a.ClipLinesXY(bar...)...)
		}
	}
}

func (a area) theory(s Series, colour color.NRGBA) {
	xs, ys := s.X, s.Theory
	if len(ys) == 1 {
		xs, ys = []float64{a.plot.X.Min, a.plot.X.Max}, []float64{ys[0], ys[0]}
	}
	if len(a.chart.Series) == 1 || s.mark == asDots {
		colour = black // it would be lost in its own series
	}
	for _, line := range a.polylines(xs, ys) {
		if s.mark != asPoints && len(line) > 1 || len(s.Theory) == 1 {
			a.StrokeLines(pen(colour, 1, dotted...), a.ClipLinesXY(extremes(line))...)
			continue
		}
		for _, at := range line {
			a.StrokeLines(pen(colour, 1, dotted...), a.ClipLinesXY([]vg.Point{{X: at.X - 9, Y: at.Y}, {X: at.X + 9, Y: at.Y}})...)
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
			spans = append(spans, [2]vg.Length{a.x(from), max(a.x(to), a.x(from)+1)})
			names = append(names, label(w.Name, 24))
		}
	}
	shaded := a.Min.X
	for _, span := range slices.SortedFunc(slices.Values(spans), func(a, b [2]vg.Length) int { return cmp.Compare(a[0], b[0]) }) {
		if span[1] > shaded {
			fill(a, translucent(orange, 0x20), box(max(span[0], shaded), a.Min.Y, span[1], a.Max.Y))
			shaded = span[1]
		}
	}
	style := textStyle(smallText, text.XLeft)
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

// markLine sets a few markers along line i of n, where those of the other lines are not.
func (a area) markLine(polylines [][]vg.Point, m marker, i, n int) {
	spacing := a.Size().X / 6
	next := a.Min.X + spacing*(vg.Length(i)+0.5)/vg.Length(n)
	for _, line := range polylines {
		for _, at := range means(line) {
			if at.X < next {
				continue
			}
			if a.Contains(at) {
				m.draw(a.Canvas, at, false)
			}
			next += spacing * vg.Length(1+math.Floor(float64((at.X-next)/spacing)))
		}
	}
}
