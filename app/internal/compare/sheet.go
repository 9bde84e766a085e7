package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/psimesh/psimesh/app/internal/report"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/format"
)

// Sheet is the comparison for people to read: a row for each setting, and a
// column for each chosen or headline figure in which they differ.
type Sheet struct {
	Rows    [][]string // the header first
	Notes   report.Rows
	keys    int      // the leading columns, which say what a row is
	figures []string // those of the columns after the status
}

// Sheet lays the comparison out. Its cells are printable.
func (c *Comparison) Sheet() Sheet {
	groups := c.Kept()
	mainFigure := c.mainFigure(groups)
	sheet := Sheet{Rows: make([][]string, len(groups)+1)}
	add := func(title string, cell func(Group) string) {
		sheet.Rows[0] = append(sheet.Rows[0], format.Printable(title))
		for i, g := range groups {
			sheet.Rows[i+1] = append(sheet.Rows[i+1], format.Printable(cell(g)))
		}
	}
	if len(groups) > 0 && groups[0].Case != "" {
		add("case", func(g Group) string { return g.Case })
	}
	for i := range c.Swept {
		add(c.shortKey(i), func(g Group) string { return g.Values[i] })
	}
	sheet.keys = len(sheet.Rows[0])
	add("status", Group.verdict)

	var rows, whole []map[string]Mean
	for _, g := range groups {
		rows = append(rows, g.Figures)
		if g.Figures["agents"].Seeds > 0 {
			whole = append(whole, g.Figures)
		}
	}
	chosen := c.chosen(groups)
	always, columns := slices.Concat(chosen, judgements), columnsOf(chosen, rows)
	hidden := slices.Concat(c.Swept, []string{"settled"}) // the status has it
	if c.optimaDiffer() {
		hidden = append(hidden, "msd_db", "theory.msd_db")
	}
	var shared []string
	for _, key := range columns {
		differs := slices.ContainsFunc(whole, func(row map[string]Mean) bool { return row[key].Value != whole[0][key].Value || row[key].StdError > 0 })
		shown := rank(headline, key) < len(headline) && !slices.Contains(hidden, key)
		switch {
		case slices.Contains(always, key) || shown && (differs || inDecibels(key)):
			add(key, func(g Group) string { return g.show(key) })
			sheet.figures = append(sheet.figures, key)
		case shown:
			shared = append(shared, key+" "+whole[0][key].show(key))
		}
	}
	if len(shared) > 0 {
		sheet.Notes.Add("throughout", report.Plain, "%s", strings.Join(shared, ", "))
	}
	c.goalNotes(&sheet.Notes, groups)
	c.bestNotes(&sheet.Notes)
	c.referenceNotes(&sheet.Notes, mainFigure)
	for _, key := range c.Figures {
		if c.Status == result.Completed && !slices.Contains(columns, key) {
			sheet.Notes.Add("figure", report.Doubt, "no completed run has a single value for %s", key)
		}
	}
	if slices.ContainsFunc(c.Runs, func(r Run) bool { return r.hasFaults() && r.Summary.Theory.MSD != nil }) {
		sheet.Notes.Add("theory", report.Plain, "is for the same runs without faults")
	}
	if slices.Contains(sheet.figures, "faults.during_db") {
		sheet.Notes.Add("faults", report.Plain, "each figure is the worst of a run's faults; its summary has them one by one")
	}
	if c.Repeated() {
		sheet.Notes.Add("seeds", report.Plain, "means ± standard errors over %s seeds, or those of them that completed", seedCounts(groups))
	}
	return sheet
}

// seedCounts is a range where the rows differ, as when cases were added with other repeats.
func seedCounts(groups []Group) string {
	fewest, most := math.MaxInt, 0
	for _, g := range groups {
		fewest = min(fewest, len(g.Runs))
		most = max(most, len(g.Runs))
	}
	if fewest == most {
		return strconv.Itoa(most)
	}
	return fmt.Sprintf("%d to %d", fewest, most)
}

// goalNotes names the goal, and the rows in which a run missed it.
func (c *Comparison) goalNotes(notes *report.Rows, groups []Group) {
	var wants, missed []string
	widest := 0.0 // of the gaps in which it was reached, as a share of the rounds until then
	for _, g := range groups {
		reached := true
		for _, r := range g.Runs {
			if r.Ended() && r.Summary != nil && r.Summary.Goal != nil {
				wants = append(wants, r.Summary.Goal.Want)
				reached = reached && r.Summary.Goal.Reached
				widest = max(widest, r.Summary.Goal.Uncertainty())
			}
		}
		if !reached {
			missed = append(missed, c.Label(g.Setting))
		}
	}
	wants = slices.Compact(slices.Sorted(slices.Values(wants)))
	if len(wants) > 0 {
		notes.Add("goal", report.Plain, "%s", strings.Join(wants, ", or "))
	}
	if widest > 0.01 {
		notes.Add("goal", report.Plain, "is not looked for in every round, so a run may have reached it up to %.0f%% sooner", math.Ceil(100*widest))
	}
	if len(missed) > 0 {
		notes.Add("goal", report.Doubt, "has no figure for %s, where a run did not reach it", format.List(missed))
	}
	if early := c.endedEarly(groups); len(early) > 0 {
		notes.Add("goal", report.Doubt, "was missed by %s in less time than another run took to reach it; "+
			"rounds differ in length, so give all runs one duration", format.List(early))
	}
}

// endedEarly names the rows with a run that missed the goal, but had less simulated time than another needed.
func (c *Comparison) endedEarly(groups []Group) (labels []string) {
	slowest := 0.0
	for _, r := range c.Runs {
		if r.Summary != nil && r.Summary.Goal != nil {
			slowest = max(slowest, r.Summary.Goal.Seconds)
		}
	}
	early := func(r Run) bool {
		s := r.Summary
		return s != nil && s.Status == result.Completed && s.Goal != nil && !s.Goal.Reached && s.SimulatedSeconds > 0 && s.SimulatedSeconds < slowest
	}
	for _, g := range groups {
		if slices.ContainsFunc(g.Runs, early) {
			labels = append(labels, c.Label(g.Setting))
		}
	}
	return labels
}

// show marks a figure that only some of the completed runs have.
func (g Group) show(figure string) string {
	m := g.Figures[figure]
	if g.partly(figure) {
		return fmt.Sprintf("%s (%d of %d)", m.show(figure), m.Seeds, g.Completed)
	}
	return m.show(figure)
}

func (m Mean) show(figure string) string {
	switch {
	case m.StdError == 0:
		return show(figure, m.Value)
	case inDecibels(figure):
		return fmt.Sprintf("%.2f ± %.2f", m.Value, m.StdError)
	}
	return fmt.Sprintf("%s ± %.2g", show(figure, m.Value), m.StdError)
}

// show rounds a figure for reading.
func show(figure string, value any) string {
	number, isNumber := value.(float64)
	switch {
	case isNumber && inDecibels(figure):
		return fmt.Sprintf("%.2f", number)
	case isNumber && number != math.Trunc(number):
		return fmt.Sprintf("%.5g", number)
	}
	return cmp.Or(cell(value), "–")
}

// Panels cuts the sheet into tables of about that width, each with the leading columns.
func (s Sheet) Panels(width int) [][][]string {
	widths := make([]int, len(s.Rows[0]))
	for _, row := range s.Rows {
		for j, cell := range row {
			widths[j] = max(widths[j], utf8.RuneCountInString(cell)+2)
		}
	}
	for _, w := range widths[:s.keys] {
		width -= w
	}
	var panels [][][]string
	for from := s.keys; from < len(widths); {
		to := from + 1
		for used := widths[from]; to < len(widths) && used+widths[to] <= width; to++ {
			used += widths[to]
		}
		var panel [][]string
		for _, row := range s.Rows {
			panel = append(panel, slices.Concat(row[:s.keys], row[from:to]))
		}
		panels = append(panels, panel)
		from = to
	}
	return panels
}
