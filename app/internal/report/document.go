package report

import (
	"bufio"
	"cmp"
	_ "embed" // the template and its style
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"path"
	"runtime"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/sync/errgroup"

	"github.com/psimesh/psimesh/app/internal/figure"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/confine"
	"github.com/psimesh/psimesh/internal/format"
)

// Style is the style sheet of reports and of the dashboard.
//
//go:embed style.css
var Style string

//go:embed report.html
var layout string

// reportTemplate is parsed on first use, which most processes never come to.
var reportTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("report").Funcs(template.FuncMap{"printable": format.Printable}).Parse(layout))
})

// ReplayCommand is the Command of a run's or a comparison's report.
const ReplayCommand = "psimesh replay .    # in the folder of this report"

// Document is a report: one page that needs no other file, and no network.
type Document struct {
	Title string
	Rows  Rows
	Table [][]string // the first row is its header
	// Links, if given, hold a relative address for the first cell of each further row.
	Links    []string
	Figures  []*figure.Figure // nil ones are left out
	Scenario string
	Command  string // the one that gives these results again
}

// Drawing is a figure as a page shows it.
type Drawing struct {
	Name    string        `json:"name"`
	Title   string        `json:"title"`
	Caption string        `json:"caption"`
	Wide    bool          `json:"wide"`
	SVG     template.HTML `json:"svg"`
}

// Draw draws a figure for a page. Its SVG holds users' text only in escaped form.
func Draw(f *figure.Figure) Drawing {
	return Drawing{FileName(f.Name), format.Printable(f.Title), format.Printable(f.Caption), f.Wide(), template.HTML(f.SVG())}
}

// FileName keeps a figure's name, which may come from a user, inside its folder.
func FileName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("._", r) {
			return r
		}
		return '-'
	}, fmt.Sprintf("%.60s", name))
}

// Write leaves report.html in dir, and each figure in each format under plots/.
func (d Document) Write(dir string) error {
	figures := withOwnFiles(d.Figures)
	var writing errgroup.Group
	writing.SetLimit(runtime.GOMAXPROCS(0))
	save := func(f *figure.Figure, ending string, write func(io.Writer) error) {
		writing.Go(func() error { return writeFile(dir, path.Join(result.PlotsDir, FileName(f.Name)+ending), write) })
	}
	// The slowest format goes first, so that all cores finish together.
	for _, f := range figures {
		save(f, ".png", f.WritePNG)
	}
	for _, f := range figures {
		save(f, ".pdf", f.WritePDF)
	}
	drawings := make([]Drawing, len(figures))
	for i, f := range figures {
		save(f, ".svg", func(w io.Writer) error {
			drawings[i] = Draw(f)
			_, err := io.WriteString(w, string(drawings[i].SVG))
			return err
		})
	}
	if err := writing.Wait(); err != nil {
		return err
	}
	return writeFile(dir, result.ReportFile, func(w io.Writer) error { return d.WriteHTML(w, drawings) })
}

// withOwnFiles leaves out nil figures, and numbers those whose file would replace
// an earlier one's. A task may call its scores anything, and some file systems ignore case.
func withOwnFiles(figures []*figure.Figure) (named []*figure.Figure) {
	taken := map[string]bool{}
	for _, f := range figures {
		if f == nil {
			continue
		}
		own := *f
		for n := 2; taken[strings.ToLower(FileName(own.Name))]; n++ {
			own.Name = fmt.Sprintf("%.50s-%d", f.Name, n)
		}
		taken[strings.ToLower(FileName(own.Name))] = true
		named = append(named, &own)
	}
	return named
}

// WriteHTML writes the HTML alone, with its figures already drawn.
func (d Document) WriteHTML(w io.Writer, drawings []Drawing) error {
	return reportTemplate().Execute(w, map[string]any{"Document": d, "Drawings": drawings, "Style": template.CSS(Style)})
}

// JSON returns a function that writes value indented, for people to read.
func JSON(value any) func(io.Writer) error {
	return func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	}
}

func writeFile(dir, name string, write func(io.Writer) error) error {
	return confine.Write(dir, name, func(file io.Writer) error {
		buffered := bufio.NewWriter(file)
		return cmp.Or(write(buffered), buffered.Flush())
	})
}
