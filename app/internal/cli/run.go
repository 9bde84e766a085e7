package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/psimesh/psimesh/app/internal/compare"
	"github.com/psimesh/psimesh/app/internal/experiment"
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
	cmd.Flags().StringVar(&f.out, "out", "", "put the results in `DIR`, which must be new, empty or a comparison to add to (default runs/<scenario>/<time>)")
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
			return a.withLocalRunner(&placement, func(runner *experiment.Runner) error {
				s, grid, err := flags.open(args)
				if err != nil {
					return err
				}
				return a.runScenario(cmd.Context(), runner, s, grid, flags.out)
			})
		},
	}
	flags.register(cmd)
	placement.register(cmd)
	return cmd
}

// runScenario runs a scenario, or its comparison, and prints the results.
func (a *app) runScenario(ctx context.Context, runner *experiment.Runner, s experiment.Scenario, grid *scenario.Grid, out string) error {
	if grid.Compares() {
		c, err := runner.Compare(ctx, s, out)
		return a.concludeComparison(c, err, experiment.JudgeComparison)
	}
	summary, err := runner.Run(ctx, s, out)
	if err != nil {
		return err
	}
	return a.conclude(summary, experiment.Judge)
}

// conclude prints a summary, and returns what judge makes of it.
func (a *app) conclude(s *result.Summary, judge func(*result.Summary) error) error {
	printErr := a.printSummary(s)
	return cmp.Or(judge(s), printErr)
}

// concludeComparison is conclude for a comparison, which may have stopped early, or never begun.
func (a *app) concludeComparison(c *compare.Comparison, stopped error, judge func(*compare.Comparison) error) error {
	if c == nil {
		return stopped
	}
	printErr := a.printComparison(c)
	if stopped != nil {
		return stopped
	}
	return cmp.Or(judge(c), printErr)
}
