package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/nats-io/nats-server/v2/server/sysmem"
	"github.com/spf13/cobra"

	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/examples"
	"github.com/psimesh/psimesh/proto/plan"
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
func (f *scenarioFlags) open(args []string) (*scenario.Document, *scenario.Grid, error) {
	d, err := openScenario(args)
	if err == nil {
		err = f.apply(d)
	}
	if err != nil {
		return nil, nil, err
	}
	grid, err := d.Grid()
	if err != nil {
		return nil, nil, err
	}
	if len(f.cases) > 0 {
		if err := grid.Only(f.cases); err != nil {
			return nil, nil, fmt.Errorf("--case: %w", err)
		}
	}
	return d, grid, checkFigures(d, grid)
}

// openScenario reads the file that args name, or else the bundled example.
func openScenario(args []string) (*scenario.Document, error) {
	name := examples.Default
	if len(args) > 0 {
		name = args[0]
		if info, err := os.Stat(name); !errors.Is(err, fs.ErrNotExist) && (err != nil || !info.IsDir()) {
			return scenario.Open(name)
		}
	}
	text, ok := examples.Text(name)
	if !ok {
		return nil, fmt.Errorf("no scenario file %s, and %w", name, section.Unknown("example", name, examples.Names()))
	}
	return scenario.Read(strings.NewReader(text), name)
}

// plan reads and resolves a scenario. Stored is nil for a new run.
func (a *app) plan(ctx context.Context, d *scenario.Document, stored *plan.Run) (*planner.Plan, error) {
	s, err := a.decode(d)
	if err != nil {
		return nil, err
	}
	return a.resolve(ctx, s, stored)
}

func (a *app) decode(d *scenario.Document) (*scenario.Scenario, error) {
	s, err := d.Decode(a.kinds())
	if err != nil {
		return nil, err
	}
	return s, s.Locate(result.CheckExpectations(s.Expect))
}

func (a *app) resolve(ctx context.Context, s *scenario.Scenario, stored *plan.Run) (*planner.Plan, error) {
	return planner.Make(ctx, s, planner.Options{Files: scenario.Disk{}, MemoryBytes: sysmem.Memory(), Stored: stored, Progress: a.solveProgress()})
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

func writeNew(path, text string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o666)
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
