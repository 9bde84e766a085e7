package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/psimesh/psimesh/app/internal/compare"
	"github.com/psimesh/psimesh/app/internal/report"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/logs"
)

func (a *app) printComparison(c *compare.Comparison) error {
	if a.json {
		return a.printJSON(c)
	}
	fmt.Fprintf(a.stdout, "\n%s: a comparison of %d runs\n", format.Printable(c.Scenario), len(c.Runs))
	const pipedColumns = 120
	for _, panel := range c.Sheet().Panels(cmp.Or(logs.Columns(a.stdout), pipedColumns)) {
		fmt.Fprintln(a.stdout)
		table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
		for _, row := range panel {
			fmt.Fprintln(table, "  "+strings.Join(row, "\t"))
		}
		if err := table.Flush(); err != nil {
			return err
		}
	}
	fmt.Fprintln(a.stdout)
	rows := c.Remarks()
	if c.Folder != "" {
		rows.Add("all figures", report.Plain, "%s", filepath.Join(c.Folder, compare.TableFile))
		rows.Add("report", report.Plain, "%s", filepath.Join(c.Folder, result.ReportFile))
	}
	return printRows(a.stdout, rows)
}
