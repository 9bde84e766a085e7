package compare

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/psimesh/psimesh/app/internal/report"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/internal/format"
)

// DrawsSmoothness reports whether the report shows the targets that all runs share.
func (c *Comparison) DrawsSmoothness() bool {
	return c.Smooth && c.mainFigure(c.Kept()) == "msd_target_db"
}

// WriteReport stores report.html and the plots. Where it draws smoothness,
// shared is the plan of one of its runs, and otherwise nil.
func (f *Folder) WriteReport(shared *planner.Plan) error {
	groups := f.Kept()
	figures, err := f.curveFigures(groups, shared)
	if err != nil {
		return err
	}
	scores, err := f.scoreFigures(groups)
	if err != nil {
		return err
	}
	figures = append(figures, scores...)
	keys := f.chosen(groups)
	// The last fifth shows nothing of a fault that has ended.
	if len(f.Figures) == 0 && slices.ContainsFunc(groups, Group.outlivesFault) {
		keys = append(keys, "faults.during_db")
	}
	for _, key := range keys {
		figures = append(figures, f.sweepFigure(f.Groups(), key))
	}
	d := report.Document{
		Title: f.Scenario, Rows: f.Remarks(), Table: f.Sheet().Rows, Figures: figures, Command: report.ReplayCommand,
	}
	for _, g := range groups {
		link, first := "", &g.Runs[0]
		if _, err := os.Stat(filepath.Join(f.Dir(first), result.ReportFile)); err == nil && first.Folder != "" {
			link = url.PathEscape(first.Folder) + "/" + result.ReportFile
		}
		d.Links = append(d.Links, link)
	}
	return d.Write(f.Folder)
}

func (g Group) outlivesFault() bool {
	first := g.Runs[0]
	return first.hasFaults() && slices.ContainsFunc(first.Summary.Faults.Faults, func(e schedule.Effect) bool { return e.After != nil })
}

// chosen returns the figures to draw, the main one first.
func (c *Comparison) chosen(groups []Group) []string {
	var chosen []string
	for _, key := range append([]string{c.mainFigure(groups)}, c.Figures...) {
		if key != "" && !slices.Contains(chosen, key) {
			chosen = append(chosen, key)
		}
	}
	return chosen
}

// Remarks says what the table does not: its own notes, and then the runs'
// errors, unmet expectations and notes, each once with the runs that it concerns.
func (c *Comparison) Remarks() report.Rows {
	var firsts []*remark
	alike := map[string]*remark{}
	for i, r := range c.Runs {
		if r.Discarded() {
			continue
		}
		for _, row := range remarksOn(r) {
			pattern := digits.ReplaceAllString(row.Text, "")
			if alike[pattern] == nil {
				alike[pattern] = &remark{Row: row}
				firsts = append(firsts, alike[pattern])
			}
			if m := alike[pattern]; m.Row == row {
				m.runs = append(m.runs, format.Quote(c.RunLabel(i)))
			} else {
				m.similar++
			}
		}
	}
	var remarks report.Rows
	for _, m := range firsts {
		remarks.Add(m.Label, m.Tone, "%s", m.text(len(c.Runs)))
	}
	const maxRemarks = 20
	slices.SortStableFunc(remarks, func(a, b report.Row) int { return strings.Compare(a.Label, b.Label) })
	if more := len(remarks) - maxRemarks; more > 0 {
		remarks = remarks[:maxRemarks]
		remarks.Add("note", report.Plain, "%d more remarks are in the runs' summaries, which --json prints.", more)
	}
	return append(c.Sheet().Notes, remarks...)
}

// remark is one text, the runs that have it, and how many have it with other numbers.
type remark struct {
	report.Row
	runs    []string
	similar int
}

func (m *remark) text(allRuns int) string {
	const maxNamed = 3
	text := m.Text
	switch {
	case len(m.runs) == allRuns:
	case len(m.runs) > maxNamed:
		text = fmt.Sprintf("%s and %d more: %s", m.runs[0], len(m.runs)-1, text)
	default:
		text = strings.Join(m.runs, ", ") + ": " + text
	}
	if m.similar > 0 {
		text += fmt.Sprintf(" (and %d more like this)", m.similar)
	}
	return text
}

var digits = regexp.MustCompile(`[\d.]+`)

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
