package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/psimesh/psimesh/app/internal/compare"
	"github.com/psimesh/psimesh/app/internal/launch"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/scenario"
)

func (a *app) resumeCommand() *cobra.Command {
	var placement placementFlags
	cmd := &cobra.Command{
		Use:     "resume DIR",
		Short:   "Finish a run or a comparison that was interrupted, from its latest checkpoint",
		Example: "  psimesh resume runs/latest",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withStage(&placement, func(stage *stage) error { return a.resume(cmd.Context(), stage, append(args, result.Latest)[0]) })
		},
	}
	placement.register(cmd)
	return cmd
}

func (a *app) resume(ctx context.Context, stage *stage, dir string) error {
	if compare.Holds(dir) {
		return a.resumeComparison(ctx, stage, dir)
	}
	summary, err := a.resumeRun(ctx, stage, launch.Experiment{}, dir)
	if err != nil {
		return err
	}
	return a.conclude(summary)
}

// resumeRun finishes the run in dir with the options of x, unless it has ended.
func (a *app) resumeRun(ctx context.Context, stage *stage, x launch.Experiment, dir string) (*result.Summary, error) {
	folder, err := result.Open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close() //nolint:errcheck // the results are written by then
	if earlier, err := result.ReadSummary(folder.Dir); err == nil && earlier.Final() {
		fmt.Fprintln(a.stderr, "This run has ended; there is nothing to resume.")
		return earlier, nil
	}
	p, err := a.planStored(ctx, folder.Dir)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	from, err := folder.LatestCheckpoint(func(torn error) {
		fmt.Fprintln(a.stderr, printableLines(torn.Error())+"; using the checkpoint before it")
	})
	if err != nil {
		return nil, err
	}
	if rounds := p.Scenario.Rounds; from != nil && rounds != scenario.Forever && from.Round > int(rounds) {
		return nil, fmt.Errorf("the run is at round %d, past the %d of its scenario", from.Round, rounds)
	}
	if err := stage.start(ctx, p); err != nil {
		return nil, err
	}
	if err := folder.ClearResults(); err != nil {
		return nil, err
	}
	x.Plan, x.Folder, x.From = p, folder, from
	return stage.run(ctx, x), nil
}

// planStored takes up the scenario and the plan of a run folder.
func (a *app) planStored(ctx context.Context, dir string) (*planner.Plan, error) {
	d, err := scenario.Open(filepath.Join(dir, result.ScenarioFile))
	if err != nil {
		return nil, err
	}
	stored, err := result.ReadPlan(dir)
	if err != nil {
		return nil, err
	}
	d.Name = stored.Name
	return a.plan(ctx, d, stored)
}

func (a *app) replayCommand() *cobra.Command {
	var placement placementFlags
	var out string
	cmd := &cobra.Command{
		Use:     "replay DIR",
		Short:   "Compute a finished run again, and compare the digests",
		Long:    "Compute a finished run again, at full speed, and compare the digests. The exit code is 1 if they differ.",
		Example: "  psimesh replay runs/latest\n  psimesh replay from-a-colleague --processes 3 --out again",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withStage(&placement, func(stage *stage) error { return a.replay(cmd.Context(), stage, append(args, result.Latest)[0], out) })
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "keep the replay's results in `DIR`")
	placement.register(cmd)
	return cmd
}

func (a *app) replay(ctx context.Context, stage *stage, dir, out string) error {
	if compare.Holds(dir) {
		return a.replayComparison(ctx, stage, dir, out)
	}
	summary, err := a.replayRun(ctx, stage, dir, out)
	if err != nil {
		return err
	}
	if err := a.printSummary(summary); err != nil {
		return err
	}
	return exitOfReplay(summary)
}

// replayRun computes the run in dir again. Its results are thrown away unless out is given.
func (a *app) replayRun(ctx context.Context, stage *stage, dir, out string) (*result.Summary, error) {
	dir, err := result.Resolve(dir)
	if err != nil {
		return nil, err
	}
	original, err := result.ReadSummary(dir)
	if errors.Is(err, fs.ErrNotExist) || err == nil && (original.Digest == "" || original.Rounds == 0) {
		return nil, fmt.Errorf("the run in %s has no digest to compare with; finish it with `psimesh resume`", dir)
	} else if err != nil {
		return nil, err
	}
	p, err := a.planStored(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	p.Scenario.Rounds = scenario.Rounds(original.Rounds)

	kept := out
	if out == "" {
		if out, err = os.MkdirTemp("", "psimesh-replay-"); err != nil {
			return nil, err
		}
		defer os.RemoveAll(out) //nolint:errcheck // scratch
	}
	summary, err := runNew(ctx, stage, launch.Experiment{Plan: p, SkipFigures: kept == "", Replays: dir}, out)
	if err != nil {
		return nil, err
	}
	if summary.Folder = kept; summary.Final() {
		summary.Replay = &result.Replay{Digest: original.Digest, Matches: original.Digest == summary.Digest}
	}
	return summary, nil
}
