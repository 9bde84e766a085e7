package cli

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/compare"
	"github.com/psimesh/psimesh/internal/format"
)

func (a *app) printComparison(c *compare.Comparison) error {
	if a.json {
		return a.printJSON(c)
	}
	fmt.Fprintf(a.stdout, "\n%s: a comparison of %d runs\n", format.Printable(c.Scenario), len(c.Runs))
	sheet := c.Sheet()
	const width = 110
	for _, panel := range sheet.Panels(width) {
		fmt.Fprintln(a.stdout)
		table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
		for _, row := range panel {
			fmt.Fprintln(table, strings.Join(row, "\t"))
		}
		if err := table.Flush(); err != nil {
			return err
		}
	}
	fmt.Fprintln(a.stdout)
	for _, line := range slices.Concat(sheet.Notes, remarks(c)) {
		fmt.Fprintln(a.stdout, printableLines(line))
	}
	if c.Folder != "" {
		fmt.Fprintf(a.stdout, "Every figure of every run is in %s\n", format.Printable(filepath.Join(c.Folder, compare.TableFile)))
	}
	return nil
}

// remarks lists the runs' errors, unmet expectations and notes, each once with the runs that it concerns.
func remarks(c *compare.Comparison) []string {
	var texts []string
	runs := map[string][]string{}
	for i, r := range c.Runs {
		for _, text := range remarksOn(r.Error, r.Summary) {
			if runs[text] == nil {
				texts = append(texts, text)
			}
			runs[text] = append(runs[text], format.Printable(c.RunLabel(i)))
		}
	}
	const mostNamed = 3
	for i, text := range texts {
		switch labels := runs[text]; {
		case len(labels) == len(c.Runs):
		case len(labels) > mostNamed:
			texts[i] = fmt.Sprintf("%s and %d more: %s", labels[0], len(labels)-1, text)
		default:
			texts[i] = strings.Join(labels, "; ") + ": " + text
		}
	}
	return texts
}

func remarksOn(failure string, s *result.Summary) (texts []string) {
	if failure != "" {
		texts = append(texts, failure)
	}
	if s == nil {
		return texts
	}
	for _, v := range s.Expect {
		if !v.Met && s.Final() {
			texts = append(texts, fmt.Sprintf("expected %s %s, and got %s", v.Figure, v.Want, compare.Show(v.Figure, v.Got)))
		}
	}
	return append(texts, s.Notes...)
}
