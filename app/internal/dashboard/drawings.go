package dashboard

import (
	"fmt"
	"net/url"
	"strconv"
	"time"

	"github.com/psimesh/psimesh/app/internal/figure"
	"github.com/psimesh/psimesh/app/internal/report"
	"github.com/psimesh/psimesh/internal/format"
)

type figures struct {
	Version  int       `json:"version"`
	Drawings []drawing `json:"drawings"`
}

type drawing struct {
	report.Drawing
	Curves bool   `json:"curves"`         // it can be pointed at, and zoomed
	Unit   string `json:"unit,omitempty"` // rounds or seconds, if it can show either
	// Frame is large, so a tab asks for it only once it is pointed at.
	Frame *figure.Frame `json:"frame,omitempty"`
}

func draw(f *figure.Figure) drawing {
	return drawing{Drawing: report.Draw(f), Curves: f.HasCurves(), Unit: f.Unit()}
}

func drawAll(figures []*figure.Figure) []drawing {
	drawings := []drawing{}
	for _, f := range figures {
		drawings = append(drawings, draw(f))
	}
	return drawings
}

func drawFramed(f *figure.Figure) drawing {
	d := draw(f)
	if d.Curves {
		d.Frame = f.Frame()
	}
	return d
}

// exploreCurves draws one figure as a reader has chosen to see it.
func exploreCurves(s runView, query url.Values) (any, error) {
	view := figure.View{X: query.Get("unit")}
	view.From, _ = strconv.ParseFloat(query.Get("from"), 64) // without both, all is shown
	view.To, _ = strconv.ParseFloat(query.Get("to"), 64)
	for _, f := range s.all() {
		if f.HasCurves() && report.FileName(f.Name) == query.Get("name") {
			return drawFramed(f.Viewed(view)), nil
		}
	}
	return nil, fmt.Errorf("there are no curves called %s", format.Quote(query.Get("name")))
}

// figureCache is figures that are drawn together, for all tabs.
type figureCache struct {
	figures  []*figure.Figure
	drawings []drawing
	version  int
	due      time.Time
}

// redraw sets the next drawing 50 times as far off as this one took, which keeps the dashboard cheap. On a
// busy machine most of that time is spent waiting, so the interval has a limit.
func (s *figureCache) redraw(version int, minInterval, maxInterval time.Duration, figures func() []*figure.Figure) {
	const share = 50
	began := time.Now()
	s.figures = figures()
	s.drawings = drawAll(s.figures)
	s.version = version
	s.due = began.Add(min(max(share*time.Since(began), minInterval), maxInterval))
}
