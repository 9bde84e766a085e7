package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/psimesh/psimesh/app/internal/infer"
	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/internal/series"
	"github.com/psimesh/psimesh/proto/section"
)

func (a *app) inferCommand() *cobra.Command {
	var options infer.Options
	var shared tomographyFlags
	var truth string
	cmd := &cobra.Command{
		Use:   "infer SERIES...",
		Short: "Recover the links among recorded series",
		Long: "Recover the links among the columns of a table, a workbook or a NumPy array, each of which is a series.\n" +
			"Several files are taken for runs of one system.",
		Example: `  psimesh infer sensors.csv
  psimesh infer day1.csv day2.csv --time stamp --columns a,b,c --directed
  psimesh infer taps.npy --truth net.edges --estimator granger --out found`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("give a file of series; see `psimesh infer --help`")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.infer(cmd.Context(), args, truth, options, &shared)
		},
	}
	shared.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&truth, "truth", "", "score the result against the `GRAPH` in this file")
	flags.BoolVar(&options.Directed, "directed", false, "decide each direction of a pair by itself")
	flags.StringVar(&options.Time, "time", "", "the `COLUMN` that holds the time, or several as in year,month, or none")
	flags.Var(choice{&options.Dates, series.DateOrders}, "dates", "the `ORDER` of dates such as 01/02/03, if they do not tell: ymd, dmy or mdy")
	flags.StringVar(&options.Series, "series", "", "the `COLUMN` that names each row's series, in a file in long form")
	flags.StringSliceVar(&options.Missing, "missing", nil, "a `CODE` such as -999 that stands for a missing value, or none; may be repeated")
	registerLayout(flags, &options.Layout)
	flags.StringVar(&options.Run, "run", "", "the `COLUMN` that tells runs apart, if its name does not tell")
	flags.StringSliceVar(&options.Columns, "columns", nil, "use only the series with these `NAMES`")
	flags.IntVar(&options.Lags, "lags", 0, "look for links up to `N` samples late (default: chosen from the data)")
	flags.IntVar(&options.Skip, "skip", 0, "leave out the first `N` samples of each run")
	return cmd
}

func (a *app) infer(ctx context.Context, files []string, truth string, options infer.Options, f *tomographyFlags) (err error) {
	if err := f.check(); err != nil {
		return err
	}
	if options.Skip < 0 {
		return fmt.Errorf("--skip cannot be %d", options.Skip)
	}
	options.Estimator = f.estimator
	options.Level = f.level
	options.Window = f.window
	if truth != "" {
		source := &graph.File{File: section.File(truth)}
		if options.Directed {
			source.Directed = new(true)
		}
		if options.Truth, err = source.Read(scenario.Disk{}); err != nil {
			return rewordForFlags(err)
		}
	}
	found, notes, err := infer.Run(ctx, scenario.Disk{}, files, options)
	if err != nil {
		return rewordForFlags(err)
	}
	folder, err := f.createFolder("infer")
	if err != nil {
		return err
	}
	defer folder.Close() //nolint:errcheck // the results are written by then
	for _, file := range slices.Concat(files, []string{truth}) {
		if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
			continue // a pipe's mode says nothing of its data
		}
		if err := folder.Restrict(file); err != nil {
			return err
		}
	}
	return a.writeTomography(folder, "Links in "+strings.TrimSuffix(filepath.Base(files[0]), filepath.Ext(files[0])), found, notes)
}
