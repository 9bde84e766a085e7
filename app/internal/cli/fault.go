package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/goccy/go-yaml"
	"github.com/spf13/cobra"

	"github.com/psimesh/psimesh/app/internal/launch"
	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto/section"
)

func (a *app) faultCommand() *cobra.Command {
	var job attachFlags
	cmd := &cobra.Command{
		Use:   "fault",
		Short: "Add, list and end the faults of a running job",
		Long: "Add, list and end the faults of a running job. A change takes effect in one round on all hosts,\n" +
			"and is saved into the run's scenario, so `psimesh replay` repeats it.",
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return section.Unknown("command", args[0], []string{"add", "ls", "rm"})
			}
			return cmd.Help()
		},
	}
	job.register(cmd)
	cmd.AddCommand(a.faultAddCommand(&job), a.faultListCommand(&job), a.faultRemoveCommand(&job))
	return cmd
}

func (a *app) faultAddCommand(job *attachFlags) *cobra.Command {
	var length string
	var kinds strings.Builder
	for _, kind := range a.kinds().Faults {
		fmt.Fprintf(&kinds, "\n  %-14s%s", kind.Name, kind.Doc)
	}
	cmd := &cobra.Command{
		Use:   "add KIND [KEY=VALUE…]",
		Short: "Start a fault, given in the scenario's own words",
		Long:  "Start a fault as soon as all hosts can, or at its own start if that is later. It takes the keys\nof a scenario's faults. The kinds are:\n" + kinds.String(),
		Example: `  psimesh fault add loss probability=0.3 burst=20
  psimesh fault add crash agents=3,17 --for 500
  psimesh fault add crash hosts=1 --for 5s
  psimesh fault add crash rolling=1 for=2s repeat=5s
  psimesh fault add trace file=outages.csv
  psimesh fault add '{kind: cut, links: [[3, 7]], direction: out}'`,
		Args:      cobra.MinimumNArgs(1),
		ValidArgs: a.kinds().Faults.Names(),
		RunE: attached(job, func(ctx context.Context, remote *launch.Remote, args []string) error {
			add, err := faultRequest(args, length)
			if err != nil {
				return err
			}
			w, err := launch.Call[schedule.Window](ctx, remote, launch.FaultAdd, add)
			if err != nil {
				return err
			}
			return a.printWindows(w, w)
		}),
	}
	cmd.Flags().StringVar(&length, "for", "", "end the fault after this `LENGTH`: a number of rounds, or a time such as 5s")
	return cmd
}

// maxLiveTable leaves a request within the broker's least limit of 1 MiB, once it is encoded.
const maxLiveTable = 700 << 10

func faultRequest(words []string, length string) (add launch.AddFault, err error) {
	if add.Fault, err = launch.FaultText(words); err != nil {
		return add, err
	}
	if length != "" {
		if err := add.SetLength(length); err != nil {
			return add, err
		}
	}
	var keys struct{ Kind, File string }
	if yaml.Unmarshal([]byte(add.Fault), &keys) != nil || !strings.EqualFold(keys.Kind, "trace") || keys.File == "" {
		return add, nil //nolint:nilerr // the job says what is wrong with the text
	}
	file, err := os.Open(keys.File)
	if err != nil {
		return add, err
	}
	defer file.Close() //nolint:errcheck // only read
	add.Table, err = io.ReadAll(io.LimitReader(file, maxLiveTable+1))
	if len(add.Table) > maxLiveTable {
		return add, fmt.Errorf("%s: a live trace may have %d KiB; pack it with gzip, or name it in the scenario", keys.File, maxLiveTable>>10)
	}
	return add, err
}

// printWindows prints an answer as JSON, or else its windows in words.
func (a *app) printWindows(answer any, windows ...schedule.Window) error {
	if a.json {
		return a.printJSON(answer)
	}
	for _, w := range windows {
		fmt.Fprintln(a.stdout, format.Printable(w.String()))
	}
	return nil
}

func (a *app) faultListCommand(job *attachFlags) *cobra.Command {
	return &cobra.Command{
		Use:     "ls",
		Aliases: []string{"list"},
		Short:   "List the faults, scripted and live",
		Args:    cobra.NoArgs,
		RunE: attached(job, func(ctx context.Context, remote *launch.Remote, _ []string) error {
			list, err := launch.Call[launch.Faults](ctx, remote, launch.FaultList, struct{}{})
			switch {
			case err != nil:
				return err
			case a.json:
				return a.printJSON(list)
			case len(list.Faults) == 0:
				fmt.Fprintf(a.stderr, "No faults, at round %d.\n", list.Round)
				return nil
			}
			table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
			fmt.Fprintf(table, "NAME\tIN ROUND %d\tFAULT\n", list.Round)
			for _, f := range list.Faults {
				fmt.Fprintf(table, "%s\t%s\t%s\n", format.Printable(f.Name), format.Printable(f.State), format.Printable(f.Fault))
			}
			return table.Flush()
		}),
	}
}

func (a *app) faultRemoveCommand(job *attachFlags) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:     "rm NAME…",
		Aliases: []string{"remove"},
		Short:   "End faults, scripted or live: links heal and agents come back",
		Example: "  psimesh fault rm loss\n  psimesh fault rm --all",
		Args: func(_ *cobra.Command, names []string) error {
			if all == (len(names) > 0) {
				return errors.New("name the faults to end, as `psimesh fault ls` shows them, or else use --all")
			}
			return nil
		},
		RunE: attached(job, func(ctx context.Context, remote *launch.Remote, names []string) error {
			ended, err := launch.Call[[]schedule.Window](ctx, remote, launch.FaultRemove, launch.RemoveFaults{Names: names, All: all})
			if err != nil {
				return err
			}
			return a.printWindows(ended, ended...)
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "end every fault that is active or still to come")
	return cmd
}
