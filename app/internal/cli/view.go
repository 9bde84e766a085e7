package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/psimesh/psimesh/app/internal/dashboard"
	"github.com/psimesh/psimesh/app/internal/report"
	"github.com/psimesh/psimesh/coordinator/result"
)

func (a *app) viewCommand() *cobra.Command {
	var flags dashboardFlags
	cmd := &cobra.Command{
		Use:     "view [DIR]",
		Short:   "List finished runs, and open them in the dashboard",
		Long:    "List the runs under DIR, by default runs/, and show them in the dashboard until Ctrl-C.",
		Example: "  psimesh view\n  psimesh view runs/latest --page 127.0.0.1:8080",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.view(cmd.Context(), argumentOr(args, result.Runs), flags)
		},
	}
	flags.register(cmd, "serve the dashboard at `ADDR`; off only lists the runs")
	return cmd
}

func (a *app) view(ctx context.Context, dir string, flags dashboardFlags) error {
	archive, err := dashboard.OpenArchive(dir)
	if err != nil {
		return err
	}
	runs := archive.List()
	if len(runs) == 0 {
		return fmt.Errorf("%s holds no runs; `psimesh run` makes one", dir)
	}
	server, err := flags.serve(archive.Handler())
	if err != nil {
		return err
	}
	defer server.Close()
	if err := a.printRuns(runs, server); err != nil || server == nil {
		return err
	}
	<-ctx.Done()
	return nil
}

func (a *app) printRuns(runs []dashboard.Listed, server *dashboard.Server) error {
	const newest = 20
	if a.json {
		return a.printJSON(struct {
			Page string             `json:"page,omitempty"`
			Runs []dashboard.Listed `json:"runs"`
		}{server.URL(), runs})
	}
	var rows report.Rows
	for i, run := range runs {
		if i == newest && server != nil {
			rows.Add("runs", report.Plain, "and %d more", len(runs)-i)
			break
		}
		rows.Add("runs", report.Plain, "%v", run)
	}
	if server != nil {
		rows.Add("dashboard", report.Good, "%s", server.URL())
		rows.Add("dashboard", report.Plain, "Ctrl-C stops serving it")
	}
	return printRows(a.stdout, rows)
}
