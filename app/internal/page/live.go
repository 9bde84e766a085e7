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

	"github.com/psimesh/psimesh/app/internal/figure"
	"github.com/psimesh/psimesh/app/internal/launch"
	"github.com/psimesh/psimesh/app/internal/report"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/score"
	"github.com/psimesh/psimesh/internal/format"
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

	found atomic.Pointer[score.Report]

	drawing            sync.Mutex
	version            int
	curves, tomography sheet
	drawnAt            [2]int // the round, and the number of faults
	estimate           []byte
}

// sheet is figures that are drawn together, for all tabs.
type sheet struct {
	drawings []report.Drawing
	version  int
	due      time.Time
}

// redraw rests 50 times as long as it worked, which keeps the page cheap. On a
// busy machine most of that time is spent waiting, so the rest has a limit.
func (s *sheet) redraw(version int, shortestRest, longestRest time.Duration, figures func() []*figure.Figure) {
	const share = 50
	began := time.Now()
	s.drawings, s.version = drawAll(figures()), version
	s.due = began.Add(min(max(share*time.Since(began), shortestRest), longestRest))
}

func (r *liveRun) folder() string   { return r.Folder.Dir }
func (r *liveRun) network() network { return networkOf(r.start().Network) }

func (r *liveRun) state() state {
	status := r.Status()
	s := state{Title: format.Printable(status.Scenario), Folder: status.Folder, Live: true, Headline: status.String(), Progress: status.Progress, Faults: []fault{}}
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
	r.update()
	answer := figures{r.version, []report.Drawing{}}
	for _, s := range []sheet{r.curves, r.tomography} {
		if have < s.version {
			answer.Drawings = append(answer.Drawings, s.drawings...)
		}
	}
	return answer
}

// update redraws what has changed and is due. The curves' cost is bounded, while tomography's grows with the taps.
func (r *liveRun) update() {
	s, rest := r.Snapshot(), 900*time.Millisecond // just under a tab's period
	if r.Plan.Scenario.Pace == 0 {
		rest += time.Second // at full speed, the browser's painting takes time from the agents
	}
	due := func(of sheet) bool { return s.Paused || time.Now().After(of.due) }
	if at := [2]int{s.Curve.Rounds(), len(r.Plan.Schedule.List())}; r.version == 0 || at != r.drawnAt && due(r.curves) {
		r.version, r.drawnAt = r.version+1, at
		r.curves.redraw(r.version, rest, 3*time.Second, func() []*figure.Figure { return r.start().At(r.Plan, s.Curve, s.AgentErrors, s.Timing).Figures() })
	}
	if due(r.tomography) && !bytes.Equal(s.Estimate, r.estimate) {
		r.version, r.estimate = r.version+1, s.Estimate
		r.tomography.redraw(r.version, 2*rest, time.Minute, func() []*figure.Figure {
			if found, err := result.ScoreEstimate(r.Plan, s.Estimate, s.Curve.Rounds()); err == nil { // else the summary will say so
				r.found.Store(found)
			}
			return figure.Tomography(r.found.Load())
		})
	}
}

func drawAll(figures []*figure.Figure) (drawings []report.Drawing) {
	for _, f := range figures {
		drawings = append(drawings, report.Draw(f))
	}
	return drawings
}
