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

	"github.com/psimesh/psimesh/app/internal/compare"
	"github.com/psimesh/psimesh/app/internal/launch"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/logs"
)

// logSource returns the next lines, and whether there will never be more.
type logSource func(context.Context) (c logs.Chunk, ended bool, err error)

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
		source = storedLogs(dir, f.follow)
		if !tracing || f.trace == nil && !result.Running(dir) {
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
	unseen := slices.Clone(hosts)
	return func(ctx context.Context) (logs.Chunk, bool, error) {
		chunk, ended, err := source(ctx)
		if err != nil || len(unseen) == 0 {
			return chunk, ended, err
		}
		for line := range bytes.Lines(chunk.Lines) {
			heard := logs.Parse(line).Hosts()
			unseen = slices.DeleteFunc(unseen, func(host int) bool { return slices.Contains(heard, host) })
		}
		switch {
		case chunk.More || len(unseen) == 0:
		case ended:
			err = fmt.Errorf("the log has no line by or about host %d; hosts are numbered from 0, as in %s", unseen[0], result.HostsFile)
		default:
			fmt.Fprintf(a.stderr, "The log has no line by or about host %d so far; `psimesh status` lists the hosts.\n", unseen[0])
			unseen = nil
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
	const timeout = 10 * time.Second
	var position launch.LogPosition
	return func(ctx context.Context) (logs.Chunk, bool, error) {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		answer, err := launch.Call[launch.LogChunk](ctx, remote, launch.LogsRead, position)
		if errors.Is(err, context.DeadlineExceeded) && position.Folder != "" {
			fmt.Fprintln(a.stderr, printableLines("The run no longer answers. If it has ended, its last lines are in "+position.Folder+"."))
			return logs.Chunk{}, true, nil
		}
		position = launch.LogPosition{Folder: answer.Folder, Offset: answer.Next}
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
