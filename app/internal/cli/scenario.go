package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/psimesh/psimesh/app/internal/experiment"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/examples"
	"github.com/psimesh/psimesh/proto/section"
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
	var errs [3]error
	if f.seed != "" {
		errs[0] = d.Set("--seed", "seed="+f.seed)
	}
	if f.repeats != "" {
		errs[1] = d.Set("--repeats", "repeats="+f.repeats)
	}
	if f.figure != "" {
		errs[2] = d.Set("--figure", "figure=["+f.figure+"]")
	}
	return errors.Join(errs[:]...)
}

// open reads the scenario that args name, and the runs that it and the flags ask for.
func (f *scenarioFlags) open(args []string) (experiment.Scenario, *scenario.Grid, error) {
	s, err := experiment.Open(append(args, examples.Default)[0])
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

func (a *app) initCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:     "init [EXAMPLE]",
		Short:   "Write a commented scenario to start from",
		Long:    "Write a bundled example, with its comments, to stdout or to --out.\n\n" + listExamples(),
		Example: "  psimesh init > mine.yaml\n  psimesh init tomography-dense --out dense.yaml",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			name := append(args, examples.Default)[0]
			text, ok := examples.Text(name)
			if !ok {
				return section.Unknown("example", name, examples.Names())
			}
			if out == "" {
				_, err := fmt.Fprint(a.stdout, text)
				return err
			}
			return writeNew(out, text)
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "write to `FILE`, which must not exist")
	return cmd
}

func writeNew(path, text string) error { return writeNewAs(path, text, 0o666) }

func writeNewAs(path, text string, mode os.FileMode) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, mode)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

func listExamples() string {
	var list strings.Builder
	list.WriteString("Bundled examples:")
	for _, name := range examples.Names() {
		fmt.Fprintf(&list, "\n  %-24s%s", name, examples.Title(name))
	}
	return list.String()
}
