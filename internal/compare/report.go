package compare

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/report"
)

// ReportFile is the page of a comparison, and of a run.
const ReportFile = "report.html"

// WriteReport stores the page and the plots. Where the comparison is Smooth,
// shared is the plan of one of its runs, and otherwise nil.
func (f *Folder) WriteReport(shared *planner.Plan) error {
	groups := f.Groups()
	figures, err := f.curveFigures(groups, shared)
	if err != nil {
		return err
	}
	for _, key := range f.chosen(groups) {
		figures = append(figures, f.sweepFigure(groups, key))
	}
	d := report.Document{
		Title: f.Scenario, Rows: f.Remarks(), Table: f.Sheet().Rows, Figures: figures,
		Command: "psimesh replay .    # in the folder of this report",
	}
	for _, g := range groups {
		link, first := "", &g.Runs[0]
		if _, err := os.Stat(filepath.Join(f.Dir(first), ReportFile)); err == nil && first.Folder != "" {
			link = url.PathEscape(first.Folder) + "/" + ReportFile
		}
		d.Links = append(d.Links, link)
	}
	return d.Write(f.Folder)
}

// chosen returns the figures to draw. Where the user chose none, it is the first that these runs have.
func (c *Comparison) chosen(groups []Group) []string {
	if len(c.Figures) > 0 {
		return slices.Compact(slices.Sorted(slices.Values(c.Figures)))
	}
	for _, key := range []string{"msd_db", "tomography.auc", "msd_target_db"} {
		if slices.ContainsFunc(groups, func(g Group) bool { return g.Figures[key].Seeds > 0 }) {
			return []string{key}
		}
	}
	return nil
}

// Remarks says what the table does not: its own notes, and then the runs'
// errors, unmet expectations and notes, each once with the runs that it concerns.
func (c *Comparison) Remarks() report.Rows {
	var remarks report.Rows
	runs := map[report.Row][]string{}
	for i, r := range c.Runs {
		for _, row := range remarksOn(r) {
			if runs[row] == nil {
				remarks = append(remarks, row)
			}
			runs[row] = append(runs[row], c.RunLabel(i))
		}
	}
	const mostNamed, mostRemarks = 3, 20
	for i, row := range remarks {
		switch labels := runs[row]; {
		case len(labels) == len(c.Runs):
		case len(labels) > mostNamed:
			remarks[i].Text = fmt.Sprintf("%s and %d more: %s", format.Quote(labels[0]), len(labels)-1, row.Text)
		default:
			for j := range labels {
				labels[j] = format.Quote(labels[j])
			}
			remarks[i].Text = strings.Join(labels, ", ") + ": " + row.Text
		}
	}
	slices.SortStableFunc(remarks, func(a, b report.Row) int { return strings.Compare(a.Label, b.Label) })
	if more := len(remarks) - mostRemarks; more > 0 {
		remarks = remarks[:mostRemarks]
		remarks.Add("note", report.Plain, "%d more remarks are in the runs' summaries, which --json prints.", more)
	}
	return append(c.Sheet().Notes, remarks...)
}

var oneLine = strings.NewReplacer(".\n  ", ". ", "\n  ", ". ", "\n", " ")

// remarksOn has labels that sort by importance.
func remarksOn(r Run) (rows report.Rows) {
	if r.Error != "" {
		rows.Add("error", report.Bad, "%s", oneLine.Replace(r.Error))
	}
	if r.Summary == nil || r.Status == result.Interrupted {
		return rows
	}
	for _, v := range r.Summary.Expect {
		if !v.Met && r.Ended() {
			rows.Add("expect", report.Bad, "expected %s %s, and got %s", v.Figure, v.Want, show(v.Figure, v.Got))
		}
	}
	for _, note := range r.Summary.Notes {
		rows.Add("note", report.Doubt, "%s", note)
	}
	return rows
}
