package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/psimesh/psimesh/app/internal/launch"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/scenario"
)

// runFlags say what to run, and where its results go.
type runFlags struct {
	scenarioFlags
	out string
}

func (f *runFlags) register(cmd *cobra.Command) {
	f.scenarioFlags.register(cmd)
	cmd.Flags().StringVar(&f.out, "out", "", "put the results in `DIR`, which must be new or empty (default runs/<scenario>/<time>)")
}

func (a *app) runCommand() *cobra.Command {
	var flags runFlags
	var placement placementFlags
	cmd := &cobra.Command{
		Use:   "run [SCENARIO]",
		Short: "Run a scenario file or a bundled example",
		Long:  "Run a scenario file or a bundled example; the demo if none is named.\n\n" + listExamples(),
		Example: `  psimesh run
  psimesh run mine.yaml --set strategy.step_size=0.02 --seed 7
  psimesh run mine.yaml --sweep subspace.rank=1..4 --repeats 5 --figure msd_target_db
  psimesh run mine.yaml --nats nats://localhost:4222 --json`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withStage(&placement, func(stage *stage) error { return a.runScenario(cmd.Context(), stage, args, &flags) })
		},
	}
	flags.register(cmd)
	placement.register(cmd)
	return cmd
}

// runScenario plans a scenario, runs it and prints its summary.
func (a *app) runScenario(ctx context.Context, stage *stage, args []string, flags *runFlags) error {
	d, grid, err := flags.open(args)
	if err != nil {
		return err
	}
	if grid.Compares() {
		return a.runComparison(ctx, stage, d.Name, grid, flags.out)
	}
	summary, err := a.runDocument(ctx, stage, launch.Experiment{}, d, flags.out)
	if err != nil {
		return err
	}
	return a.conclude(summary)
}

// runDocument plans d, and runs it with the options of x.
func (a *app) runDocument(ctx context.Context, stage *stage, x launch.Experiment, d *scenario.Document, out string) (*result.Summary, error) {
	p, err := a.plan(ctx, d, nil)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	x.Plan = p
	return runNew(ctx, stage, x, out)
}

// runNew runs an experiment in a new folder.
func runNew(ctx context.Context, stage *stage, x launch.Experiment, out string) (_ *result.Summary, err error) {
	if err := stage.start(ctx, x.Plan); err != nil {
		return nil, err
	}
	if x.Folder, err = result.Create(out, x.Plan.Scenario.Name()); err != nil {
		return nil, err
	}
	defer x.Folder.Close() //nolint:errcheck // the results are written by then
	if err := x.Folder.WritePlan(x.Plan); err != nil {
		return nil, &exitError{exitFailed, err}
	}
	return stage.run(ctx, x), nil
}

// conclude prints a summary, and turns it into an exit code.
func (a *app) conclude(s *result.Summary) error {
	if err := a.printSummary(s); err != nil {
		return err
	}
	return exitOf(s)
}

func (a *app) checkCommand() *cobra.Command {
	var flags scenarioFlags
	cmd := &cobra.Command{
		Use:     "check SCENARIO",
		Short:   "Validate a scenario and preview its plan, without running it",
		Example: "  psimesh check mine.yaml --set subspace.rank=4",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			d, grid, err := flags.open(args)
			if err != nil {
				return err
			}
			if grid.Compares() {
				return a.checkComparison(cmd.Context(), d.Name, grid)
			}
			p, err := a.plan(cmd.Context(), d, nil)
			if err != nil {
				return err
			}
			defer p.Close()
			return a.printPreview(p)
		},
	}
	flags.register(cmd)
	return cmd
}
