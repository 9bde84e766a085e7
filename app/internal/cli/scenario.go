package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/psimesh/psimesh/app/internal/experiment"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/examples"
)

// scenarioFlags choose a scenario and override its keys.
type scenarioFlags struct {
	sets, sweeps, cases   []string
	seed, repeats, figure string
}

func (f *scenarioFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.sets, "set", nil, "override a key, as `a.b=VALUE`; may be repeated")
	cmd.Flags().StringVar(&f.seed, "seed", "", "override the seed with `N`")
	cmd.Flags().StringArrayVar(&f.sweeps, "sweep", nil, "compare the values of a key, as `a.b=1,2,3`; may be repeated")
	cmd.Flags().StringArrayVar(&f.cases, "case", nil, "take only the case of this `NAME`; may be repeated")
	cmd.Flags().StringVar(&f.repeats, "repeats", "", "run everything with `N` seeds, and average over them")
	cmd.Flags().StringVar(&f.figure, "figure", "", "draw these `FIGURES` of the summary in a comparison, such as msd_db,tomography.auc")
}

// apply overrides the keys of d.
func (f *scenarioFlags) apply(d *scenario.Document) error {
	for _, assignment := range f.sets {
		if err := d.Set("--set", assignment); err != nil {
			return err
		}
	}
	for _, assignment := range f.sweeps {
		if err := d.Sweep("--sweep", assignment); err != nil {
			return err
		}
	}
	set := func(key, given, value string) error {
		if given == "" {
			return nil
		}
		return d.Set("--"+key, key+"="+value)
	}
	return errors.Join(set("seed", f.seed, f.seed), set("repeats", f.repeats, f.repeats), set("figure", f.figure, "["+f.figure+"]"))
}

// open reads the scenario that args name, and the runs that it and the flags ask for.
func (f *scenarioFlags) open(args []string) (experiment.Scenario, *scenario.Grid, error) {
	s, err := experiment.Open(argumentOr(args, examples.Default))
	if err != nil {
		return s, nil, err
	}
	if err := f.apply(s.Document); err != nil {
		return s, nil, err
	}
	s.Cases = f.cases
	grid, err := s.Grid()
	return s, grid, err
}

func (a *app) planner() experiment.Planner {
	return experiment.Planner{Kinds: a.kinds(), Progress: a.solveProgress()}
}
