package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/psimesh/psimesh/app/internal/compare"
	"github.com/psimesh/psimesh/app/internal/dashboard"
	"github.com/psimesh/psimesh/app/internal/report"
	"github.com/psimesh/psimesh/coordinator/result"
)

func (a *app) statusCommand() *cobra.Command {
	var flags attachFlags
	cmd := &cobra.Command{
		Use:     "status [DIR]",
		Short:   "Show a run's round, speed, hosts and faults, and who waits for whom",
		Long:    "Show a run's round, speed, hosts and faults, and who waits for whom. For a run that has ended, show its summary.",
		Example: "  psimesh status\n  psimesh status --run runs/mine/20250131-120000 --json",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := folderArgument(cmd, args); err != nil {
				return err
			}
			return a.printStatus(cmd.Context(), &flags)
		},
	}
	flags.register(cmd)
	return cmd
}

func (a *app) printStatus(ctx context.Context, flags *attachFlags) error {
	if dir := compare.Current(flags.dir); !flags.remote() && !result.Running(dir) {
		return a.printEnding(dir)
	}
	status, err := flags.liveStatus(ctx)
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(status)
	}
	return printRows(a.stdout, status.Rows())
}

func (a *app) printEnding(dir string) error {
	dir, err := result.Resolve(dir)
	if err != nil {
		return err
	}
	summary, err := result.ReadSummary(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return killedRun(dir)
	} else if err != nil {
		return err
	}
	return a.printSummary(summary)
}

func killedRun(dir string) error {
	return &exitError{exitFailed, fmt.Errorf("the run in %s was killed before it could write its results; `psimesh resume %[1]s` finishes it", dir)}
}

func (a *app) viewCommand() *cobra.Command {
	var flags dashboardFlags
	cmd := &cobra.Command{
		Use:     "view [DIR]",
		Short:   "List finished runs, and open them in the dashboard",
		Long:    "List the runs under DIR, by default runs/, and show them in the dashboard until Ctrl-C.",
		Example: "  psimesh view\n  psimesh view runs/latest --page 127.0.0.1:8080",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.view(cmd.Context(), append(args, result.Runs)[0], flags)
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
