package dashboard

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/psimesh/psimesh/app/internal/compare"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/format"
)

const (
	// maxWaitingTabs leaves a browser some of the six connections that it opens to one server.
	maxWaitingTabs = 3
	// maxExitDelay bounds how long open tabs can delay a command's exit.
	maxExitDelay = 3 * time.Second
)

// ending is what tabs wait for: the results of the last run. A browser lets no
// page link to a file, so the report itself is sent along.
type ending struct {
	mu      sync.Mutex
	folder  string
	waiting map[*waitingTab]bool
}

type waitingTab struct {
	results chan []byte
	served  chan struct{}
}

type results struct {
	State    state     `json:"state"`
	Network  network   `json:"network"`
	Drawings []drawing `json:"drawings"`
	Log      []logLine `json:"log,omitempty"`
	Report   string    `json:"report,omitempty"`
	// Folder is the comparison's, or else the run's.
	Folder string `json:"folder"`
}

func (e *ending) follow(folder string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.folder = folder
}

func (e *ending) add(tab *waitingTab) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.waiting == nil {
		e.waiting = map[*waitingTab]bool{}
	}
	if len(e.waiting) < maxWaitingTabs {
		e.waiting[tab] = true
	}
	return e.waiting[tab]
}

func (e *ending) remove(tab *waitingTab) {
	close(tab.served)
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.waiting, tab)
}

// ServeHTTP answers with the results, or after a while with null, to be asked again.
func (e *ending) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	tab := &waitingTab{make(chan []byte, 1), make(chan struct{})}
	if !e.add(tab) {
		http.Error(w, "too many tabs wait for the results", http.StatusTooManyRequests)
		return
	}
	defer e.remove(tab)
	answer := []byte("null")
	select {
	case answer = <-tab.results:
	case <-time.After(requestTimeout * 3 / 4):
	case <-r.Context().Done():
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(answer))) // so that it is whole once it is flushed
	_, _ = w.Write(answer)                                      // the tab has gone
	_ = http.NewResponseController(w).Flush()
}

// announce returns at once if no tab waits.
func (e *ending) announce() {
	e.mu.Lock()
	folder, tabs := e.folder, e.waiting
	e.waiting = nil
	e.mu.Unlock()
	if _, err := os.Stat(folder); err != nil || len(tabs) == 0 { // a replay may keep no folder
		return
	}
	ctx, done := context.WithTimeout(context.Background(), maxExitDelay)
	go func() {
		defer done()
		answer, _ := json.Marshal(resultsIn(folder)) // a tab that cannot read it says that the run has ended
		for tab := range tabs {
			tab.results <- answer
		}
		for tab := range tabs {
			<-tab.served
		}
	}()
	<-ctx.Done()
}

func resultsIn(folder string) results {
	run := newStoredRun(folder, "")
	r := results{State: run.state(), Network: run.network(), Drawings: []drawing{}, Folder: folder}
	figures := run.all()
	if c, err := compare.Read(filepath.Dir(folder)); err == nil {
		r.Folder = filepath.Dir(folder)
		r.State.Comparison = endOf(c)
		figures = append(figures, earlierCurves(c)...)
	}
	for _, f := range figures {
		r.Drawings = append(r.Drawings, drawFramed(f))
	}
	if log, err := readLog(run, url.Values{"level": {"info"}}); err == nil && !log.More {
		r.Log = log.Lines
	}
	report, _ := os.ReadFile(filepath.Join(r.Folder, result.ReportFile)) // not every run has one
	r.Report = string(report)
	r.Folder = format.Printable(r.Folder)
	return r
}

func endOf(c *compare.Comparison) *comparisonState {
	ended := 0
	for _, r := range c.Runs {
		if r.Ended() {
			ended++
		}
	}
	headline := fmt.Sprintf("%s: %d of %d runs have ended", c.Status, ended, len(c.Runs))
	return &comparisonState{headline, float64(ended) / float64(len(c.Runs)), tableOf(c)}
}
