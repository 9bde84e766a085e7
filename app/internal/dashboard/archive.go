package dashboard

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/psimesh/psimesh/app/internal/compare"
	"github.com/psimesh/psimesh/app/internal/report"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/format"
)

// maxDepth is how far below its folder an archive looks for runs.
const maxDepth = 5

// comparison is the status of a folder that compares runs.
const comparison = "comparison"

// Archive is a folder of runs, or one run's own.
type Archive struct{ dir string }

// OpenArchive follows runs/latest once, since another run may move it.
func OpenArchive(dir string) (Archive, error) {
	resolved, err := filepath.EvalSymlinks(result.Follow(dir))
	if err != nil {
		return Archive{}, fmt.Errorf("no runs to show: %w; `psimesh run` makes one", err)
	}
	return Archive{resolved}, nil
}

// Listed is one line of the list of runs.
type Listed struct {
	Folder string    `json:"folder"`
	Status string    `json:"status"`
	Time   time.Time `json:"time"`
	Agents int       `json:"agents,omitempty"`
	Rounds int       `json:"rounds,omitempty"`
	MSD    *float64  `json:"msd_db,omitempty"`

	inside string // the folder within the archive
}

func (l Listed) cells() []string {
	cells := []string{l.Folder, l.Status, "", "", ""}
	if l.Agents > 0 {
		cells[2], cells[3] = format.Count(l.Agents, "agent"), format.Count(l.Rounds, "round")
	}
	if l.MSD != nil {
		cells[4] = fmt.Sprintf("%.2f dB", *l.MSD)
	}
	return cells
}

func (l Listed) String() string {
	return l.Folder + ": " + strings.Join(slices.DeleteFunc(l.cells()[1:], func(cell string) bool { return cell == "" }), ", ")
}

// List returns the runs and comparisons, the newest first. It passes over what it cannot read.
func (a Archive) List() (runs []Listed) {
	_ = fs.WalkDir(os.DirFS(a.dir), ".", func(inside string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil //nolint:nilerr // see above
		}
		dir := filepath.Join(a.dir, inside)
		if info, err := os.Stat(filepath.Join(dir, compare.File)); err == nil {
			runs = append(runs, Listed{Folder: dir, Status: comparison, Time: info.ModTime(), inside: inside})
		} else if info, err := os.Stat(filepath.Join(dir, result.LogsFile)); err == nil {
			s := summaryOf(dir)
			runs = append(runs, Listed{dir, s.Status, info.ModTime(), s.Agents, s.Rounds, s.MSD, inside})
			return fs.SkipDir
		}
		if strings.Count(inside, "/") >= maxDepth {
			return fs.SkipDir
		}
		return nil
	})
	slices.SortStableFunc(runs, func(a, b Listed) int { return b.Time.Compare(a.Time) })
	return runs
}

// summaryOf stands in for a summary that is missing or damaged.
func summaryOf(dir string) *result.Summary {
	s, err := result.ReadSummary(dir)
	switch {
	case err == nil:
		return s
	case result.Running(dir):
		return &result.Summary{Status: "running", Error: "Its own dashboard shows it live, at the address that it printed when it started."}
	case errors.Is(err, fs.ErrNotExist):
		return &result.Summary{Status: "killed", Error: "`psimesh resume " + dir + "` finishes it."}
	}
	return &result.Summary{Status: "damaged", Error: err.Error()}
}

// Handler serves the list, the dashboard of each run, and the reports of comparisons.
func (a Archive) Handler() http.Handler {
	mux := newMux(a.find)
	mux.HandleFunc("GET /{$}", a.serveList)
	mux.HandleFunc("GET /run", serveDashboard)
	mux.HandleFunc("GET /files/{path...}", a.serveFile)
	return mux
}

func (a Archive) serveList(w http.ResponseWriter, r *http.Request) {
	list := report.Document{Title: "Runs in " + a.dir, Table: [][]string{{"folder", "status", "size", "length", "error", "time"}}}
	for _, run := range a.List() {
		link := "run?" + url.Values{"dir": {run.inside}, tokenKey: r.URL.Query()[tokenKey]}.Encode()
		if run.Status == comparison {
			link = (&url.URL{Path: path.Join("files", run.inside, result.ReportFile)}).String()
		} else if run.inside == "." {
			http.Redirect(w, r, link, http.StatusFound)
			return
		}
		list.Table = append(list.Table, append(run.cells(), run.Time.Format(time.DateTime)))
		list.Links = append(list.Links, link)
	}
	_ = list.WriteHTML(w, nil) // the tab has gone
}

// serveFile serves reports and plots alone. They may come from anyone, so they run no script.
func (a Archive) serveFile(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("path")
	if path.Base(name) != result.ReportFile && path.Base(path.Dir(name)) != result.PlotsDir {
		http.NotFound(w, r)
		return
	}
	root, err := os.OpenRoot(a.dir)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	defer root.Close() //nolint:errcheck // only read
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'; form-action 'none'")
	http.ServeFileFS(w, r, root.FS(), name)
}

func (a Archive) find(r *http.Request) (runView, error) {
	inside := cmp.Or(r.URL.Query().Get("dir"), ".")
	if !filepath.IsLocal(inside) {
		return nil, fmt.Errorf("%s is outside %s", format.Quote(inside), a.dir)
	}
	dir, err := result.Resolve(filepath.Join(a.dir, inside))
	reportURL := url.URL{Path: path.Join("files", filepath.ToSlash(inside), result.ReportFile)}
	return newStoredRun(dir, reportURL.String()), err
}
