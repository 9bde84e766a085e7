package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/spf13/cobra"

	"github.com/psimesh/psimesh/app/internal/compare"
	"github.com/psimesh/psimesh/app/internal/launch"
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
		PreRunE: folderArgument,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.printStatus(cmd.Context(), &flags) },
	}
	flags.register(cmd)
	return cmd
}

func (a *app) printStatus(ctx context.Context, flags *attachFlags) error {
	if dir := compare.Current(flags.dir); !flags.remote() && !result.Running(dir) {
		return a.printStoredSummary(dir)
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

func (a *app) printStoredSummary(dir string) error {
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

// liveStatus asks the run. Meanwhile it watches the run's folder, where a
// coordinator that has lost its broker leaves the answer.
func (f *attachFlags) liveStatus(ctx context.Context) (*report.Status, error) {
	if f.remote() {
		return f.askStatus(ctx)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var status *report.Status
	answered := make(chan error, 1)
	go func() {
		var err error
		status, err = f.askStatus(ctx)
		answered <- err
	}()
	// The coordinator takes a moment to notice what this command may have found at once.
	const pollsAfterFailure = 8
	var failure error
	for polls := 0; polls < pollsAfterFailure; {
		if left := launch.ReadCutOffStatus(compare.Current(f.dir)); left != nil {
			return left, nil
		}
		select {
		case failure = <-answered:
			if failure == nil {
				return status, nil
			}
		case <-time.After(100 * time.Millisecond):
		}
		if failure != nil {
			polls++
		}
	}
	return nil, failure
}

func (f *attachFlags) askStatus(ctx context.Context) (*report.Status, error) {
	remote, err := f.attach()
	if err != nil {
		return nil, err
	}
	defer remote.Bus.Close()
	return launch.Call[*report.Status](ctx, remote, launch.Status, struct{}{})
}
