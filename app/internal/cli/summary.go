package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/psimesh/psimesh/app/internal/report"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/logs"
)

func (a *app) printSummary(s *result.Summary) error {
	if a.json {
		return a.printJSON(s)
	}
	rows := report.Results(s)
	if s.Folder != "" {
		switch run, err := report.ReadRun(s.Folder); {
		case err != nil:
		case s.MSD != nil || s.Divergence != nil:
			fmt.Fprintln(a.stdout, report.Sketch(run.Curve, logs.PaintFor(a.stdout).Accent))
		case run.Curve.LeadingScore() != "":
			fmt.Fprintln(a.stdout, report.SketchScore(run.Curve, logs.PaintFor(a.stdout).Accent))
		}
		rows.Add("results", report.Plain, "%s", s.Folder)
		if page := filepath.Join(s.Folder, result.ReportFile); exists(page) {
			rows.Add("report", report.Plain, "%s", page)
		}
	}
	return printRows(a.stdout, rows)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// printRows prints labelled facts, in colour and wrapped if w is a terminal.
func printRows(w io.Writer, rows report.Rows) error {
	const labelColumns, margin = 12, 2
	paint := logs.PaintFor(w)
	colours := map[report.Tone]func(string) string{report.Good: paint.Good, report.Doubt: paint.Warn, report.Bad: paint.Bad}
	var text strings.Builder
	for i, row := range rows {
		label := format.Printable(rows.Heading(i))
		for _, line := range wrap(format.Printable(row.Text), logs.Columns(w)-labelColumns-margin) {
			if colour := colours[row.Tone]; colour != nil {
				line = colour(line)
			}
			fmt.Fprintf(&text, "%*s%s%s\n", margin, "", paint.Bold(fmt.Sprintf("%-*s ", labelColumns-1, label)), line)
			label = ""
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// wrap breaks text between words. Without room it leaves the text whole.
func wrap(text string, columns int) []string {
	const minColumns = 20
	if columns < minColumns {
		return []string{text}
	}
	words := strings.Split(text, " ")
	lines := []string{words[0]}
	for _, word := range words[1:] {
		if last := &lines[len(lines)-1]; utf8.RuneCountInString(*last+word) < columns {
			*last += " " + word
		} else {
			lines = append(lines, "  "+word)
		}
	}
	return lines
}
