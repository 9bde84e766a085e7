package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/psimesh/psimesh/app/internal/experiment"
	"github.com/psimesh/psimesh/app/internal/search"
	"github.com/psimesh/psimesh/internal/logs"
)

func (a *app) searchCommand() *cobra.Command {
	var flags scenarioFlags
	var placement placementFlags
	var question experiment.Question
	var between, out string
	cmd := &cobra.Command{
		Use:   "search SCENARIO --key KEY --between A,B",
		Short: "Find the value of a key at which an expectation starts to fail",
		Long: "Find the value of a key at which a run starts to miss the scenario's expectations, or to diverge.\n" +
			"Each of several seeds is searched, in each case, and their spread says how sure the answer is.",
		Example: `  psimesh search mine.yaml --key faults.storm.probability --between 0,0.9 --set expect.msd_db.max=-25
  psimesh search mine.yaml --key faults.outage.for --between 100ms,10s --repeats 20`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if question.Key == "" || between == "" {
				return errors.New("say what to search, as in --key strategy.step_size --between 0.001,1")
			}
			if question.Scale, err = search.ParseScale(between); err != nil {
				return fmt.Errorf("--between: %w", err)
			}
			if !(question.Precision >= 1e-9 && question.Precision < 1) {
				return errors.New("--precision is a share from 1e-9 to below 1, such as 0.01")
			}
			question.SeedsGiven = flags.repeats != ""
			s, _, err := flags.open(args)
			if err != nil {
				return err
			}
			return a.withLocalRunner(&placement, func(runner *experiment.Runner) error {
				// There are dozens of runs, and none matters by itself.
				runner.Watch = nil
				runner.Starting = nil
				runner.Finished = nil
				runner.Mesh.Logs = &logs.Hub{}
				found, err := runner.Search(cmd.Context(), s, question, out)
				switch {
				case err != nil:
					return err
				case a.json:
					return a.printJSON(found)
				}
				return printRows(a.stdout, found.Rows())
			})
		},
	}
	cmd.Flags().StringVar(&question.Key, "key", "", "vary this dotted `KEY` of the scenario")
	cmd.Flags().StringVar(&between, "between", "", "search from `A,B`, with units where the key has them")
	cmd.Flags().Float64Var(&question.Precision, "precision", search.DefaultPrecision, "find each seed's threshold to within this `SHARE` of itself")
	cmd.Flags().StringVar(&out, "out", "", "keep every run, and search.json, in `DIR`")
	flags.register(cmd)
	placement.register(cmd)
	cmd.Flags().Lookup("repeats").Usage = fmt.Sprintf("search with `N` seeds (default %d)", search.DefaultSeeds)
	cmd.Flags().Lookup("figure").Hidden = true
	return cmd
}
