package page

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/psimesh/psimesh/coordinator/score"
	"github.com/psimesh/psimesh/internal/figure"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/launch"
	"github.com/psimesh/psimesh/internal/report"
	"github.com/psimesh/psimesh/observer/estimate"
	"github.com/psimesh/psimesh/proto"
)

// However many tabs are open, figures are drawn at most once a drawPeriod, and
// for at most one part in drawShare of the time.
const (
	drawPeriod = 900 * time.Millisecond
	drawShare  = 50
)

const maxRequestBytes = 64 << 10

var errNoRun = errors.New("no run is going on")

// Live shows whichever run is going on in this process.
type Live struct{ current atomic.Pointer[liveRun] }

// Show makes a run the current one, until stop is called.
func (l *Live) Show(run *launch.Live) (stop func()) {
	l.current.Store(&liveRun{Live: run, start: sync.OnceValue(func() *report.Run { return report.NewRun(run.Plan) })})
	return func() { l.current.Store(nil) }
}

// Handler serves the page, what it asks for, and /metrics.
func (l *Live) Handler() http.Handler {
	mux := newMux(func(*http.Request) (shown, error) {
		if run := l.current.Load(); run != nil {
			return run, nil
		}
		return nil, errNoRun
	})
	mux.HandleFunc("GET /{$}", servePage)
	mux.HandleFunc("GET /metrics", l.serveMetrics)
	for _, name := range []string{launch.FaultAdd, launch.FaultRemove, launch.Pause, launch.Trace} {
		mux.Handle("POST /call/"+name, answerer(func(r *http.Request) (any, error) { return l.call(name, r) }))
	}
	return mux
}

func (l *Live) call(name string, r *http.Request) (any, error) {
	// No form on another site can send this type.
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		return nil, errors.New("send application/json")
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, maxRequestBytes))
	if err != nil {
		return nil, err
	}
	run := l.current.Load()
	if run == nil {
		return nil, errNoRun
	}
	return run.Handlers[name](r.Context(), body)
}

// liveRun costs nothing until a tab asks about it.
type liveRun struct {
	*launch.Live
	start func() *report.Run

	drawing    sync.Mutex
	due        time.Time
	version    int
	drawnAt    [2]int // the round, and the number of faults
	curves     []report.Drawing
	finding    []byte
	findingAt  int // the version that drew it
	tomography []report.Drawing
	found      atomic.Pointer[score.Report]
}

func (r *liveRun) folder() string   { return r.Folder.Dir }
func (r *liveRun) network() network { return networkOf(r.start().Network) }

func (r *liveRun) state() state {
	status := r.Status()
	s := state{Title: format.Printable(status.Scenario), Folder: status.Folder, Live: true, Headline: status.Progress.String(), Progress: status.Progress, Faults: []fault{}}
	for _, w := range r.Plan.Schedule.List() {
		if !w.Disabled && (w.To == 0 || w.To > status.Round) {
			s.Faults = append(s.Faults, fault{w.Name, format.Printable(w.String())})
		}
	}
	// The page has places of its own for these two.
	rows := slices.DeleteFunc(status.Rows(), func(row report.Row) bool { return row.Label == "progress" || row.Label == "faults" })
	s.Rows = printable(append(rows, report.Tomography(r.found.Load())...))
	return s
}

func (r *liveRun) figures(have int) figures {
	r.drawing.Lock()
	defer r.drawing.Unlock()
	r.redraw()
	answer := figures{r.version, []report.Drawing{}}
	if have < r.version {
		answer.Drawings = append(answer.Drawings, r.curves...)
	}
	if have < r.findingAt {
		answer.Drawings = append(answer.Drawings, r.tomography...)
	}
	return answer
}

func (r *liveRun) redraw() {
	began, s := time.Now(), r.Snapshot()
	at, newFinding := [2]int{s.Curve.Rounds(), len(r.Plan.Schedule.List())}, !bytes.Equal(s.Finding, r.finding)
	if r.version > 0 && (at == r.drawnAt && !newFinding || began.Before(r.due) && !s.Paused) {
		return
	}
	r.version, r.drawnAt = r.version+1, at
	r.curves = drawAll(r.start().At(r.Plan, s.Curve, s.AgentErrors, s.Timing).Figures())
	if newFinding {
		if finding, err := proto.Decode[estimate.Result](s.Finding); err == nil { // else the summary will say so
			r.found.Store(score.Tomography(finding, *r.Plan.Observer, r.Plan.Weights))
		}
		r.finding, r.findingAt, r.tomography = s.Finding, r.version, drawAll(figure.Tomography(r.found.Load()))
	}
	r.due = began.Add(max(drawPeriod, drawShare*time.Since(began)))
}

func drawAll(figures []*figure.Figure) (drawings []report.Drawing) {
	for _, f := range figures {
		drawings = append(drawings, report.Draw(f))
	}
	return drawings
}
