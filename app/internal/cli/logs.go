package cli

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/psimesh/psimesh/internal/logs"
)

// followPeriod is how often a follower looks for new lines.
const followPeriod = 50 * time.Millisecond

type logsFlags struct {
	attachFlags
	logs.Query
	follow bool
	tail   int
	trace  []string
	hosts  []string
}

func (a *app) logsCommand() *cobra.Command {
	var f logsFlags
	cmd := &cobra.Command{
		Use:   "logs [DIR | -]",
		Short: "Print the logs of all roles, of a live or a finished run",
		Long:  "Print the logs of all roles: those of the latest run, of the run in DIR, or JSON lines from stdin.",
		Example: `  psimesh logs -f
  psimesh logs --agent 3,4 --host 0
  psimesh logs --trace 17              # each round's ψ, and who was fresh, stale or missing
  psimesh logs --role coordinator --rounds 500-1000 --grep crash --json`,
		Args:    cobra.MaximumNArgs(1),
		PreRunE: folderArgument,
		RunE: func(cmd *cobra.Command, _ []string) error {
			err := a.printLogs(cmd.Context(), &f)
			if f.follow && cmd.Context().Err() != nil {
				return nil // Ctrl-C is how one stops following
			}
			return err
		},
	}
	f.register(cmd)
	flags := cmd.Flags()
	flags.BoolVarP(&f.follow, "follow", "f", false, "go on printing until the run ends")
	flags.IntVarP(&f.tail, "tail", "n", -1, "start with the last `N` lines that match; -1 is all")
	flags.StringVar(&f.Since, "since", "", "only lines newer than a duration such as 90s, or an RFC 3339 `TIME`")
	flags.StringArrayVar(&f.Agents, "agent", nil, "only lines by or about some `AGENTS`, such as 17, 3,4, 0..9 or a group")
	flags.StringArrayVar(&f.hosts, "host", nil, "only lines by or about some `HOSTS`, such as 1 or 0,2")
	flags.StringSliceVar(&f.Roles, "role", nil, "only lines of a `ROLE`: agent, coordinator, observer or broker")
	flags.StringVar(&f.Level, "level", "", "only lines from this `LEVEL` up: debug, info, warn or error")
	flags.StringVar(&f.Rounds, "rounds", "", "only lines about a `RANGE` of rounds, such as 500-1000 or 500-")
	flags.StringVar(&f.Include, "grep", "", "only lines that match a regular expression, `PATTERN`")
	flags.StringVar(&f.Exclude, "exclude", "", "only lines that do not match `PATTERN`")
	flags.StringArrayVar(&f.trace, "trace", nil, "have some `AGENTS` log every round; short for -f --level debug --agent AGENTS")
	return cmd
}

func (a *app) printLogs(ctx context.Context, f *logsFlags) (err error) {
	if f.trace != nil {
		f.Agents = append(f.Agents, f.trace...)
		f.Level = "debug"
		f.follow = true
	}
	if f.Hosts, err = logs.ParseHosts(f.hosts); err != nil {
		return err
	}
	if _, err := f.Filter(); err != nil { // before any wait for the run
		return err
	}
	source, release, err := a.openLogs(ctx, f)
	if err != nil {
		return err
	}
	defer release()
	return a.printLines(ctx, f, a.checkingHosts(source, f.Hosts))
}

func (a *app) printLines(ctx context.Context, f *logsFlags, source logSource) error {
	filter, err := f.Filter()
	if err != nil {
		return err
	}
	var kept []*logs.Entry
	for tailing := f.tail >= 0; ctx.Err() == nil; {
		chunk, ended, err := source(ctx)
		if err != nil {
			return err
		}
		for line := range bytes.Lines(chunk.Lines) {
			if e := logs.Parse(line); len(bytes.TrimSpace(line)) > 0 && filter.Keeps(e) {
				kept = append(kept, e)
			}
		}
		if tailing {
			kept = kept[max(len(kept)-f.tail, 0):]
			tailing = chunk.More
			if tailing {
				continue
			}
		}
		if err := a.printEntries(kept); err != nil || !chunk.More && (ended || !f.follow) {
			return err
		}
		kept = nil
		if !chunk.More {
			time.Sleep(followPeriod)
		}
	}
	return ctx.Err()
}

func (a *app) printEntries(entries []*logs.Entry) error {
	out, paint := bufio.NewWriter(a.stdout), logs.PaintFor(a.stdout)
	for _, e := range entries {
		if a.json {
			fmt.Fprintf(out, "%s\n", bytes.TrimSpace(e.JSON()))
		} else {
			fmt.Fprintln(out, e.Text(paint))
		}
	}
	return out.Flush()
}
