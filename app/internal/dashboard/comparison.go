package dashboard

import (
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/psimesh/psimesh/app/internal/compare"
	"github.com/psimesh/psimesh/app/internal/figure"
	"github.com/psimesh/psimesh/app/internal/report"
	"github.com/psimesh/psimesh/internal/format"
)

// maxComparedRows bounds the table of a comparison that is going on.
const maxComparedRows = 100

type comparisonState struct {
	Headline string     `json:"headline"`
	Share    float64    `json:"share"` // of the runs that are done
	Table    [][]string `json:"table"`
}

// liveComparison follows the comparison that the current run is a part of, if
// any. It reads the folder, and so costs nothing until a tab asks.
type liveComparison struct {
	mu      sync.Mutex
	readFor string // the run that was going on
	read    *compare.Comparison
	table   [][]string
	curves  figureCache
}

// update reads the results again if another run has begun, and that is due.
func (l *liveComparison) update(run string) {
	dir := filepath.Dir(run)
	if run == l.readFor || !compare.Holds(dir) || l.indexOf(run) >= 0 && time.Now().Before(l.curves.due) {
		return
	}
	l.readFor = run
	l.curves.redraw(l.curves.version+1, 0, 10*time.Second, func() []*figure.Figure {
		l.read, _ = compare.Read(dir) // without it the run is shown alone
		if l.indexOf(run) < 0 {
			return nil
		}
		if current := &l.read.Runs[l.indexOf(run)]; current.Status == compare.Waiting {
			current.Status = "running"
		}
		l.table = tableOf(l.read)
		return earlierCurves(l.read)
	})
}

// indexOf returns the number of a run in the comparison, or −1.
func (l *liveComparison) indexOf(run string) int {
	if l.read == nil {
		return -1
	}
	return slices.IndexFunc(l.read.Runs, func(r compare.Run) bool { return r.Folder == filepath.Base(run) })
}

func (l *liveComparison) figureCache(run string) figureCache {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.update(run)
	return l.curves
}

func (l *liveComparison) state(run string, p report.Progress) *comparisonState {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.update(run)
	i := l.indexOf(run)
	if i < 0 {
		return nil
	}
	// Runs go in order, but later ones may have ended before the comparison was added to.
	done := float64(i) + float64(p.Round)/float64(max(p.Rounds, 1))
	for _, r := range l.read.Runs[i+1:] {
		if r.Ended() {
			done++
		}
	}
	return &comparisonState{format.Printable(l.read.Caption(i)), done / float64(len(l.read.Runs)), l.table}
}

func tableOf(c *compare.Comparison) [][]string {
	rows := c.Sheet().Rows
	if more := len(rows) - 1 - maxComparedRows; more > 0 {
		return append(rows[:1+maxComparedRows], []string{fmt.Sprintf("and %d more", more)})
	}
	return rows
}

// earlierCurves returns one figure, or none before a run has ended.
func earlierCurves(c *compare.Comparison) []*figure.Figure {
	f := c.MainCurves()
	if f == nil {
		return nil
	}
	f.Name, f.Title = "compared-curves", "The runs that have ended"
	return []*figure.Figure{f}
}
