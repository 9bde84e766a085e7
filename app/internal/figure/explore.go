package figure

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/psimesh/psimesh/coordinator/scenario"
)

// View is how a reader has chosen to see a figure of curves. Its zero value is the figure as it is.
type View struct {
	X        string  // scenario.PlotRounds or scenario.PlotSeconds
	From, To float64 // the ends of the X axis, if they rise
}

// HasCurves reports whether the figure is one chart of lines, which has a Frame and can be Viewed.
func (f *Figure) HasCurves() bool {
	return f.chart != nil && slices.ContainsFunc(f.chart.Series, func(s Series) bool { return s.mark == asLine })
}

// Unit returns what the X axis counts, if it could count either rounds or seconds.
func (f *Figure) Unit() string {
	if !f.HasCurves() {
		return ""
	}
	if timed, _ := f.chart.timed(); !timed {
		return ""
	}
	if f.chart.inSeconds() {
		return scenario.PlotSeconds
	}
	return scenario.PlotRounds
}

// Viewed returns a figure of curves as a reader has chosen to see it.
func (f *Figure) Viewed(v View) *Figure {
	ch := *f.chart
	if v.X != "" {
		ch.options.X = v.X
	}
	if drawable(v.From) && drawable(v.To) && v.From < v.To {
		ch.zoom = &v
	}
	return ch.Figure(f.Name, f.Title, f.Caption)
}

// shown returns the chart on the X axis, and the part of it, that is drawn.
func (ch Chart) shown() Chart {
	if ch.inSeconds() {
		ch = ch.againstTime()
	}
	if ch.zoom != nil && ch.X.shows(ch.zoom.From) {
		ch.X.Min, ch.X.Max = &ch.zoom.From, &ch.zoom.To
		ch.Y.Min, ch.Y.Max = nil, nil
	}
	return ch
}

// Frame tells the dashboard what lies where in a figure of curves, in points from its upper left corner.
type Frame struct {
	Left   float64 `json:"left"`
	Right  float64 `json:"right"`
	Top    float64 `json:"top"`
	Bottom float64 `json:"bottom"`
	// From and To are the X axis's values at Left and Right.
	From   float64 `json:"from"`
	To     float64 `json:"to"`
	Log    bool    `json:"log"`
	YLabel string  `json:"y_label"`
	Lines  []Line  `json:"lines"`
}

// Line is a series in a Frame.
type Line struct {
	Name     string    `json:"name"`
	Colour   string    `json:"colour"`
	Readings []Reading `json:"readings"`
}

// Reading is a point of a series: where it is drawn, and its values in words.
type Reading struct {
	X     float32 `json:"x"`
	Y     float32 `json:"y"`
	At    string  `json:"at"`
	Value string  `json:"value"`
}

// Frame reads a figure of curves.
func (f *Figure) Frame() *Frame {
	ch := f.chart.shown()
	p, c := ch.layOut(draw.Crop(draw.NewCanvas(vgsvg.New(f.width, f.height), f.width, f.height), margin, -margin, margin, -margin))
	c = p.DataCanvas(c)
	x, y := p.Transforms(&c)
	frame := &Frame{
		Left: float64(c.Min.X), Right: float64(c.Max.X), Top: float64(f.height - c.Max.Y), Bottom: float64(f.height - c.Min.Y),
		From: p.X.Min, To: p.X.Max, Log: ch.X.Log, YLabel: p.Y.Label.Text, Lines: []Line{},
	}
	for i, s := range ch.Series {
		var points []vg.Point
		places := map[vg.Point]int{}
		for j := range min(len(s.X), len(s.Y)) {
			if ch.X.shows(s.X[j]) && ch.Y.shows(s.Y[j]) && ch.X.within(s.X[j]) && ch.Y.within(s.Y[j]) {
				at := vg.Point{X: x(s.X[j]), Y: y(s.Y[j])}
				points = append(points, at)
				places[at] = j
			}
		}
		m, _ := ch.style(i)
		line := Line{label(s.Name, 72), fmt.Sprintf("#%02x%02x%02x", m.colour.R, m.colour.G, m.colour.B), []Reading{}}
		for _, at := range extremes(points) {
			j := places[at]
			line.Readings = append(line.Readings, Reading{float32(at.X), float32(f.height - at.Y), f.chart.place(i, j), reading(s.Y[j], 4)})
		}
		frame.Lines = append(frame.Lines, line)
	}
	return frame
}

// place says where point j of series i lies on the X axis, and when that was.
func (ch Chart) place(i, j int) string {
	s := ch.Series[i]
	if !ch.X.rounds {
		return label(ch.X.Label, 70) + " " + reading(s.X[j], 6)
	}
	text := "round " + strconv.Itoa(int(math.Round(s.X[j])))
	if s.Clock.known() {
		text += ", " + reading(s.Clock.at(s.X[j]), 6) + " s"
	}
	return text
}

func reading(value float64, digits int) string {
	return strings.ReplaceAll(strconv.FormatFloat(value, 'g', digits, 64), "-", "−")
}
