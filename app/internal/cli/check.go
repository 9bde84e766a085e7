package cli

import (
	"github.com/spf13/cobra"

	"github.com/psimesh/psimesh/app/internal/experiment"
	"github.com/psimesh/psimesh/app/internal/report"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/result"
)

func (a *app) checkCommand() *cobra.Command {
	var flags scenarioFlags
	cmd := &cobra.Command{
		Use:     "check SCENARIO",
		Short:   "Validate a scenario and preview its plan, without running it",
		Example: "  psimesh check mine.yaml --set subspace.rank=4",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, grid, err := flags.open(args)
			if err != nil {
				return err
			}
			if grid.Compares() {
				planner := a.planner()
				planner.TimesRounds = true
				draft, err := planner.Draft(cmd.Context(), s)
				if err != nil {
					return err
				}
				return a.concludeComparison(&draft.Comparison, nil, experiment.JudgeComparison)
			}
			p, err := a.planner().Plan(cmd.Context(), s.Document)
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

func (a *app) printPreview(p *planner.Plan) error {
	s, err := result.Check(p)
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(s)
	}
	return printRows(a.stdout, append(report.Setting(p), report.Prediction(s)...))
}
