package search

import (
	"fmt"
	"math"
	"strings"

	"github.com/psimesh/psimesh/app/internal/report"
	"github.com/psimesh/psimesh/internal/format"
)

// Rows puts the result into words.
func (r *Result) Rows() (rows report.Rows) {
	rows.Add("search", report.Plain, "%s: %s from %s to %s, in %s", r.Scenario, r.Key, r.Scale.Text(r.Scale.Low), r.Scale.Text(r.Scale.High), format.Count(r.Runs, "run"))
	for _, a := range r.Answers {
		if a.Setting != "" {
			rows.Add("case", report.Plain, "%s", a.Setting)
		}
		r.addAnswer(&rows, a)
	}
	if r.Folder != "" {
		rows.Add("results", report.Plain, "%s", r.Folder)
	}
	return rows
}

func (r *Result) addAnswer(rows *report.Rows, a Answer) {
	seeds := format.Count(len(a.Seeds), "seed")
	switch a.Verdict {
	case Found:
		r.addThreshold(rows, a)
	case AlwaysHolds:
		rows.Add("threshold", report.Doubt, "none: every value that was tried holds, with %s; widen --between", seeds)
	case AlwaysFails:
		rows.Add("threshold", report.Doubt, "none: every value that was tried fails, with %s; widen --between", seeds)
	case Unbracketed:
		rows.Add("threshold", report.Doubt, "not bracketed: some seeds hold or fail over the whole range; widen --between")
	case NotMonotone:
		rows.Add("threshold", report.Doubt, "not monotone: runs do not fail on one side of one value. Narrow --between or, if chance decides, give the runs more trials")
	}
	if a.Verdict == Unbracketed || a.Verdict == NotMonotone {
		rows.Add("scan", report.Plain, "of %s, these hold: %s", seeds, r.scan(a))
	}
	if a.Failure != "" {
		rows.Add("failure", report.Plain, "%s", a.Failure)
	}
	if a.Unsettled > 0 {
		rows.Add("note", report.Doubt, "with %d of %s the run at the threshold had not settled, so longer runs may move it", a.Unsettled, seeds)
	}
}

func (r *Result) addThreshold(rows *report.Rows, a Answer) {
	text := r.Scale.Text
	side := fmt.Sprintf("%s %s", a.Fails, text(*a.Threshold))
	if r.Scale.Whole {
		side = fmt.Sprintf("at %s and %s", text(*a.Threshold), a.Fails)
	}
	if a.Interval == nil {
		b := a.Seeds[0].Bracket
		rows.Add("threshold", report.Doubt, "this seed fails %s, to within %s and %s; another seed may differ", side, text(b[0]), text(b[1]))
		return
	}
	rows.Add("threshold", report.Good, "the median seed fails %s; %.0f%% sure that this lies from %s to %s, by %s",
		side, math.Floor(100*a.Confidence), text(a.Interval[0]), text(a.Interval[1]), format.Count(len(a.Seeds), "seed"))
}

// scan counts the seeds that hold at each value that all were tried at.
func (r *Result) scan(a Answer) string {
	var counts []string
	for _, value := range scanValues(r.Scale) {
		holding := 0
		for _, seed := range a.Seeds {
			for _, p := range seed.Probes {
				if p.Value == value && p.holds() {
					holding++
				}
			}
		}
		counts = append(counts, fmt.Sprintf("%d at %s", holding, r.Scale.Text(value)))
	}
	return strings.Join(counts, ", ")
}
