package dashboard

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
	"github.com/psimesh/psimesh/app/internal/metrics"
	"github.com/psimesh/psimesh/app/internal/report"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/score"
	"github.com/psimesh/psimesh/internal/format"
)

const maxRequestBytes = 64 << 10

var errNoRun = errors.New("no run is going on")

// Live shows whichever run is going on in this process.
type Live struct {
	current    atomic.Pointer[liveRun]
	comparison liveComparison
	ending     ending
}

// Show makes a run the current one, until stop is called.
func (l *Live) Show(run *launch.Live) (stop func()) {
	l.current.Store(&liveRun{Live: run, comparison: &l.comparison, start: sync.OnceValue(func() *report.Run { return report.NewRun(run.Plan) })})
	l.ending.follow(run.Folder.Dir)
	return func() { l.current.Store(nil) }
}

// End hands the results to the tabs that are open, since no server is left to ask afterwards.
func (l *Live) End() { l.ending.announce() }

// Handler serves the dashboard, what it asks for, and /metrics.
func (l *Live) Handler() http.Handler {
	mux := newMux(func(*http.Request) (runView, error) {
		if run := l.current.Load(); run != nil {
			return run, nil
		}
		return nil, errNoRun
	})
	mux.HandleFunc("GET /{$}", serveDashboard)
	mux.Handle("GET /ending", &l.ending)
	mux.Handle("GET /metrics", metrics.Handler(metrics.Run(l.running)))
	for _, name := range []string{launch.FaultAdd, launch.FaultRemove, launch.Pause, launch.Trace} {
		mux.Handle("POST /call/"+name, jsonHandler(func(r *http.Request) (any, error) { return l.call(name, r) }))
	}
	return mux
}

// running returns nil between runs.
func (l *Live) running() *launch.Live {
	if run := l.current.Load(); run != nil {
		return run.Live
	}
	return nil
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
	if name == launch.FaultAdd {
		if body, err = readFaultForm(body); err != nil {
			return nil, err
		}
	}
	return run.Handlers[name](r.Context(), body)
}

// liveRun costs nothing until a tab asks about it.
type liveRun struct {
	*launch.Live
	start      func() *report.Run
	comparison *liveComparison

	found atomic.Pointer[score.Report]

	drawing            sync.Mutex
	version            int
	curves, tomography figureCache
	earlier            figureCache // the comparison's, under this run's versions
	earlierVersion     int
	drawnAt            [2]int // the round, and the number of faults
	estimate           []byte
}

func (r *liveRun) folder() string   { return r.Folder.Dir }
func (r *liveRun) network() network { return networkOf(r.start().Network) }

func (r *liveRun) roster() (result.Roster, error) { return r.Roster(), nil }

func (r *liveRun) state() state {
	status := r.Status()
	s := state{Title: format.Printable(status.Scenario), Folder: status.Folder, Live: true, Headline: status.String(), Progress: status.Progress}
	s.Faults = faultsAfter(r.Plan.Schedule, status.Round)
	s.Agents = r.agents(status)
	s.Comparison = r.comparison.state(r.folder(), status.Progress)
	rows := status.Rows()
	if i := slices.IndexFunc(rows, func(row report.Row) bool { return row.Label == "cause" }); i >= 0 {
		s.Cause = format.Printable(rows[i].Text)
	}
	// The dashboard has places of its own for these.
	rows = slices.DeleteFunc(rows, func(row report.Row) bool { return slices.Contains([]string{"progress", "faults", "cause"}, row.Label) })
	if o := r.Plan.Observer; o != nil && status.Round < o.FromRound {
		rows.Add("tomography", report.Plain, "the observer begins to listen in round %d", o.FromRound)
	} else {
		rows = append(rows, report.Tomography(r.found.Load())...)
	}
	s.Rows = printable(rows)
	return s
}

func (r *liveRun) agents(status *report.Status) agents {
	var errors []float64
	s := r.Snapshot()
	if r.Plan.Optimum != nil {
		errors = s.AgentErrors
	}
	unhealthy := map[string]string{}
	for _, m := range status.Members {
		if m.Health != report.Healthy {
			unhealthy[m.Name] = m.Health
		}
	}
	return agentsOf(r.Plan.Names, errors, s.Placement.Hosts, unhealthy)
}

func (r *liveRun) all() []*figure.Figure {
	r.drawing.Lock()
	defer r.drawing.Unlock()
	return slices.Concat(r.earlier.figures, r.curves.figures, r.tomography.figures)
}

func (r *liveRun) figures(have int) figures {
	r.drawing.Lock()
	defer r.drawing.Unlock()
	r.update()
	answer := figures{r.version, []drawing{}}
	for _, s := range []figureCache{r.earlier, r.curves, r.tomography} {
		if have < s.version {
			answer.Drawings = append(answer.Drawings, s.drawings...)
		}
	}
	return answer
}

// update redraws what has changed and is due. The curves' cost is bounded, while tomography's grows with the taps.
func (r *liveRun) update() {
	s, interval := r.Snapshot(), 900*time.Millisecond // just under a tab's period
	if r.Plan.RealPace() == 0 {
		interval += time.Second // at full speed, the browser's painting takes time from the agents
	}
	due := func(of figureCache) bool { return s.Paused || time.Now().After(of.due) }
	if at := [2]int{s.Curve.Rounds(), len(r.Plan.Schedule.List())}; r.version == 0 || at != r.drawnAt && due(r.curves) {
		r.version++
		r.drawnAt = at
		r.curves.redraw(r.version, interval, 3*time.Second, func() []*figure.Figure { return r.start().At(r.Plan, s.Curve, s.AgentErrors, s.Timing).Figures() })
	}
	if earlier := r.comparison.figureCache(r.folder()); earlier.version != r.earlierVersion {
		r.version++
		r.earlierVersion = earlier.version
		r.earlier = earlier
		r.earlier.version = r.version
	}
	if due(r.tomography) && !bytes.Equal(s.Estimate, r.estimate) {
		r.version++
		r.estimate = s.Estimate
		r.tomography.redraw(r.version, 2*interval, time.Minute, func() []*figure.Figure {
			if found, err := result.ScoreEstimate(r.Plan, s.Estimate, s.Curve.Rounds()); err == nil { // else the summary will say so
				r.found.Store(found)
			}
			return figure.Tomography(r.found.Load())
		})
	}
}
