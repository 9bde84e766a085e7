package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/psimesh/psimesh/app/internal/compare"
	"github.com/psimesh/psimesh/app/internal/experiment"
	"github.com/psimesh/psimesh/coordinator/result"
)

func (a *app) resumeCommand() *cobra.Command {
	var placement placementFlags
	cmd := &cobra.Command{
		Use:     "resume DIR",
		Short:   "Finish a run or a comparison that was interrupted, from its latest checkpoint",
		Example: "  psimesh resume runs/latest",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withLocalRunner(&placement, func(runner *experiment.Runner) error {
				return a.resume(cmd.Context(), runner, argumentOr(args, result.Latest))
			})
		},
	}
	placement.register(cmd)
	return cmd
}

func (a *app) resume(ctx context.Context, runner *experiment.Runner, dir string) error {
	if compare.Holds(dir) {
		c, err := runner.ResumeComparison(ctx, dir)
		return a.concludeComparison(c, err, experiment.JudgeComparison)
	}
	summary, err := runner.Resume(ctx, dir)
	if err != nil {
		return err
	}
	return a.conclude(summary, experiment.Judge)
}

func (a *app) replayCommand() *cobra.Command {
	placement := placementFlags{ownBroker: true}
	var out string
	cmd := &cobra.Command{
		Use:     "replay DIR",
		Short:   "Compute a finished run again, and compare the digests",
		Long:    "Compute a finished run again, at full speed, and compare the digests. The exit code is 1 if they differ.",
		Example: "  psimesh replay runs/latest\n  psimesh replay from-a-colleague --processes 3 --out again",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withLocalRunner(&placement, func(runner *experiment.Runner) error {
				return a.replay(cmd.Context(), runner, argumentOr(args, result.Latest), out)
			})
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "keep the replay's results in `DIR`")
	placement.register(cmd)
	return cmd
}

func (a *app) replay(ctx context.Context, runner *experiment.Runner, dir, out string) error {
	if compare.Holds(dir) {
		c, err := runner.ReplayComparison(ctx, dir, out)
		return a.concludeComparison(c, err, experiment.JudgeReplayedComparison)
	}
	summary, err := runner.Replay(ctx, dir, out)
	if err != nil {
		return err
	}
	return a.conclude(summary, experiment.JudgeReplay)
}
