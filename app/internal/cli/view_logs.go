package cli

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/psimesh/psimesh/app/internal/compare"
	"github.com/psimesh/psimesh/app/internal/launch"
	"github.com/psimesh/psimesh/coordinator/result"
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
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := folderArgument(cmd, args); err != nil {
				return err
			}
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

// folderArgument lets an argument stand for --run.
func folderArgument(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	return cmd.PersistentFlags().Set("run", args[0])
}

// logSource returns the next lines, and whether there will never be more.
type logSource func(context.Context) (c logs.Chunk, ended bool, err error)

func (a *app) printLogs(ctx context.Context, f *logsFlags) (err error) {
	if f.trace != nil {
		f.Agents, f.Level, f.follow = append(f.Agents, f.trace...), "debug", true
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
			if kept, tailing = kept[max(len(kept)-f.tail, 0):], chunk.More; tailing {
				continue
			}
		}
		if err := a.printEntries(kept); err != nil || !chunk.More && (ended || !f.follow) {
			return err
		}
		if kept = nil; !chunk.More {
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

// openLogs finds the lines, and spells out f's lists of agents. It has those traced until release if that was asked for.
func (a *app) openLogs(ctx context.Context, f *logsFlags) (source logSource, release func(), err error) {
	if f.dir == "-" {
		f.Agents, err = result.Roster{}.Expand(f.Agents)
		return streamedLogs(os.Stdin), func() {}, err
	}
	tracing := f.follow && len(f.Agents) > 0 && strings.EqualFold(f.Level, "debug")
	if !f.remote() {
		dir, err := result.Resolve(compare.Current(f.dir))
		if err != nil {
			return nil, nil, err
		}
		if f.Agents, err = storedAgents(dir, f.Agents); err != nil {
			return nil, nil, err
		}
		if source = storedLogs(dir, f.follow); !tracing || f.trace == nil && !result.Running(dir) {
			return source, func() {}, nil
		}
	}
	remote, err := f.attach()
	if err != nil {
		return nil, nil, err
	}
	if source == nil {
		source = a.remoteLogs(remote)
		if len(f.Agents) > 0 {
			f.Agents, err = launch.Call[[]string](ctx, remote, launch.Agents, f.Agents)
		}
	}
	if tracing && err == nil {
		_, err = launch.Call[struct{}](ctx, remote, launch.Trace, f.Agents)
		source = renewingTrace(source, remote, f.Agents)
	}
	if err != nil {
		remote.Bus.Close()
		return nil, nil, err
	}
	return source, remote.Bus.Close, nil
}

func storedAgents(dir string, lists []string) ([]string, error) {
	if len(lists) == 0 {
		return nil, nil
	}
	roster, err := result.ReadRoster(dir)
	if err != nil {
		return nil, err
	}
	return roster.Expand(lists)
}

// checkingHosts tells of a host that has no line. Only the log can say which there were,
// since a run may be resumed on any number.
func (a *app) checkingHosts(source logSource, hosts []int) logSource {
	unheard := slices.Clone(hosts)
	return func(ctx context.Context) (logs.Chunk, bool, error) {
		chunk, ended, err := source(ctx)
		if err != nil || len(unheard) == 0 {
			return chunk, ended, err
		}
		for line := range bytes.Lines(chunk.Lines) {
			heard := logs.Parse(line).Hosts()
			unheard = slices.DeleteFunc(unheard, func(host int) bool { return slices.Contains(heard, host) })
		}
		switch {
		case chunk.More || len(unheard) == 0:
		case ended:
			err = fmt.Errorf("the log has no line by or about host %d; hosts are numbered from 0, as in %s", unheard[0], result.HostsFile)
		default:
			fmt.Fprintf(a.stderr, "The log has no line by or about host %d so far; `psimesh status` lists the hosts.\n", unheard[0])
			unheard = nil
		}
		return chunk, ended, err
	}
}

// storedLogs fails a follower, after the last line, if the run did not end by itself.
func storedLogs(dir string, follow bool) logSource {
	var offset int64
	return func(context.Context) (logs.Chunk, bool, error) {
		ended := !result.Running(dir) // before reading, so that no last line is missed
		chunk, err := logs.ReadChunk(filepath.Join(dir, result.LogsFile), offset)
		offset = chunk.Next
		if !follow || !ended || err != nil {
			return chunk, ended, err
		}
		if _, err := result.ReadSummary(dir); !errors.Is(err, fs.ErrNotExist) {
			return chunk, true, nil
		}
		if len(chunk.Lines) > 0 {
			return chunk, false, nil
		}
		return chunk, true, killedRun(dir)
	}
}

// streamedLogs reads in a goroutine of its own, since Ctrl-C cannot end a read from stdin.
func streamedLogs(in io.Reader) logSource {
	var err error // set before lines is closed
	lines := make(chan []byte, 64)
	go func() {
		defer close(lines)
		for reader := bufio.NewReader(in); err == nil; {
			var line []byte
			line, err = reader.ReadBytes('\n')
			lines <- line
		}
	}()
	return func(ctx context.Context) (logs.Chunk, bool, error) {
		select {
		case <-ctx.Done():
			return logs.Chunk{}, false, ctx.Err()
		case line, open := <-lines:
			if !open && !errors.Is(err, io.EOF) {
				return logs.Chunk{}, false, err
			}
			return logs.Chunk{Lines: line, More: open}, !open, nil
		}
	}
}

// remoteLogs cannot tell a run that has ended from one that is out of reach, and says so.
func (a *app) remoteLogs(remote *launch.Remote) logSource {
	const patience = 10 * time.Second
	var place launch.LogPlace
	return func(ctx context.Context) (logs.Chunk, bool, error) {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		answer, err := launch.Call[launch.LogChunk](ctx, remote, launch.LogsRead, place)
		if errors.Is(err, context.DeadlineExceeded) && place.Folder != "" {
			fmt.Fprintln(a.stderr, printableLines("The run no longer answers. If it has ended, its last lines are in "+place.Folder+"."))
			return logs.Chunk{}, true, nil
		}
		place = launch.LogPlace{Folder: answer.Folder, Offset: answer.Next}
		return answer.Chunk, false, err
	}
}

// renewingTrace keeps agents traced for as long as their lines are being read.
func renewingTrace(source logSource, remote *launch.Remote, agents []string) logSource {
	const period = launch.TraceLease / 4
	due := time.Now().Add(period)
	return func(ctx context.Context) (logs.Chunk, bool, error) {
		if time.Now().After(due) {
			brief, cancel := context.WithTimeout(ctx, period)
			_, _ = launch.Call[struct{}](brief, remote, launch.Trace, agents) // the source tells when the run has ended
			cancel()
			due = time.Now().Add(period)
		}
		return source(ctx)
	}
}
