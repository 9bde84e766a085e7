package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/psimesh/psimesh/app/internal/experiment"
	"github.com/psimesh/psimesh/app/internal/launch"
	"github.com/psimesh/psimesh/app/internal/metrics"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/deploy"
	"github.com/psimesh/psimesh/deploy/compose"
	"github.com/psimesh/psimesh/internal/logs"
	"github.com/psimesh/psimesh/proto"
)

// maxRemoteHosts bounds what a mistyped --hosts can allocate.
const maxRemoteHosts = 100_000

type coordinatorFlags struct {
	run          runFlags
	coordination coordinationFlags
	hosts        int
	resume       string
	linger       time.Duration
	health       healthFlags
	// Under Compose, one of these is set.
	files    *compose.Files
	filesErr error
	// flagErr is set if some flag could not be parsed.
	flagErr error
}

func (f *coordinatorFlags) check(args []string) error {
	switch {
	case f.flagErr != nil:
		return f.flagErr
	case f.hosts < 1 || f.hosts > maxRemoteHosts:
		return fmt.Errorf("--hosts takes a number from 1 to %d", maxRemoteHosts)
	case f.resume != "" && !compose.Inside() && (len(args) > 0 || f.run.out != "" || f.run.seed != "" || len(f.run.sets) > 0):
		return errors.New("--resume takes the scenario and the folder from the run, so give no others")
	}
	return nil
}

func (a *app) coordinatorCommand() *cobra.Command {
	var f coordinatorFlags
	cmd := &cobra.Command{
		Use:   "coordinator [SCENARIO]",
		Short: "Run a scenario on hosts that others start",
		Long: `Run a scenario on hosts that others start with ` + "`psimesh agent`" + `. It waits for the broker and
for them, and alone reads the scenario's files and writes the results. Its exit code is that of run.
Started again with the same command, it finishes the run that it began, and never repeats a finished one.`,
		Example: `  psimesh coordinator mine.yaml --hosts 3 --nats nats://broker:4222 --password-file credentials/coordinator/password
  psimesh coordinator --resume runs/latest --hosts 3 --nats nats://broker:4222 --creds me.creds`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.coordinate(cmd.Context(), args, &f) },
	}
	flags := cmd.Flags()
	flags.IntVar(&f.hosts, "hosts", 1, "spread the agents over `N` hosts")
	flags.StringVar(&f.resume, "resume", "", "finish the run in `DIR`, on any number of hosts")
	flags.DurationVar(&f.linger, "linger", 2*time.Second, "at the end, wait this long for roles that have yet to hear of it")
	f.run.register(cmd)
	f.coordination.register(cmd)
	f.health.register(cmd)
	if compose.Inside() {
		cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
			// Parsing stopped at the bad flag, and later ones say how to reach the other roles.
			for _, arg := range a.args {
				_ = cmd.Flags().Parse([]string{arg})
			}
			f.flagErr = flagError(cmd, err)
			return a.coordinate(cmd.Context(), nil, &f)
		})
	}
	return cmd
}

func (a *app) coordinate(ctx context.Context, args []string, f *coordinatorFlags) (err error) {
	var conn brokerConnection
	if conn.endpoint, err = f.coordination.nats.roleEndpoint(deploy.Coordinator); err != nil {
		return err
	}
	// Whoever mistypes a flag by hand types it again, so the other roles may wait on. Compose does not.
	final := compose.Inside()
	if compose.Inside() {
		// This comes first, since that container ends only once a coordinator has come and gone.
		f.files, f.filesErr = compose.DialFiles(ctx)
		if ended, ok := errors.AsType[*compose.Ended](f.filesErr); ok {
			return a.repeatEnding(ended)
		}
	}
	var current atomic.Pointer[launch.Live]
	runner := &experiment.Runner{Mesh: f.options(ctx, &conn)}
	defer func() { err = a.shutDown(ctx, runner, &conn, f, final, err) }()
	if err := f.check(args); err != nil {
		return err
	}
	stopHealth, err := f.health.serveHealth(conn.ready, metrics.Connection(conn.state), metrics.Run(current.Load))
	if err != nil {
		return err
	}
	defer stopHealth()

	return a.withDisplay(runner, &f.coordination, func(runner *experiment.Runner) error {
		final = true
		show := runner.Watch
		runner.Watch = func(live *launch.Live) (stop func()) {
			current.Store(live)
			return show(live)
		}
		return pinExitCode(ctx, a.runOrResume(ctx, runner, &conn, args, f))
	})
}

// shutDown tells whoever has yet to hear of it that all is over, unless another coordinator is to go on. It returns the outcome.
func (a *app) shutDown(ctx context.Context, runner *experiment.Runner, conn *brokerConnection, f *coordinatorFlags, final bool, err error) error {
	err = pinExitCode(ctx, err)
	ending := endingOf(err)
	if errors.Is(err, errSecondCoordinator) || suspended(ctx) && ending.Status == result.Interrupted {
		return err
	}
	if final && !conn.dialling.Load() {
		a.announceEnding(ctx, conn.endpoint, f, ending)
	}
	if runner.Stopped() && exitCodeOf(err) == exitInterrupted {
		// A supervisor would take any other code for a crash, and undo the stop.
		a.say(zap.InfoLevel, err.Error())
		err = nil
	}
	if f.files != nil {
		ended := compose.Ended{Code: exitCodeOf(err)}
		if err != nil {
			ended.Code = cmp.Or(ended.Code, exitInterrupted)
			ended.Message = err.Error()
		}
		_ = f.files.End(ended) // it only lets that container end
	}
	return err
}

// repeatEnding is all there is to do for a coordinator that Docker restarts after its stack has ended.
func (a *app) repeatEnding(ended *compose.Ended) error {
	if ended.Code == 0 {
		a.say(zap.InfoLevel, ended.Error())
		return nil
	}
	return &exitError{ended.Code, ended}
}

func (f *coordinatorFlags) options(ctx context.Context, conn *brokerConnection) launch.Options {
	return launch.Options{Name: f.coordination.nats.runName(), Broker: conn.endpoint, Hosts: min(f.hosts, maxRemoteHosts), RemoteMembers: &launch.RemoteMembers{
		Dial: func(log *zap.Logger) (*deploy.NATSBus, error) { return conn.dial(ctx, log) }, Linger: f.linger,
		Suspended: func() bool { return suspended(ctx) },
	}}
}

// pinExitCode decides the exit code now. Compose may signal us once the other roles
// have left, which must not pass for an interruption.
func pinExitCode(ctx context.Context, err error) error {
	if err != nil && exitCodeOf(err) == 0 && ctx.Err() == nil {
		return &exitError{exitBadInput, err}
	}
	return err
}

// announceEnding tells the other roles that it is over, though nothing was run.
func (a *app) announceEnding(ctx context.Context, endpoint deploy.Endpoint, f *coordinatorFlags, ending *proto.Ending) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), f.linger)
	defer cancel()
	console := a.newConsole(zap.InfoLevel)
	defer console.Sync() //nolint:errcheck // there is nowhere left to report it
	options := f.options(ctx, &brokerConnection{endpoint: endpoint})
	options.Logs = &logs.Hub{Console: console}
	if mesh, err := launch.Start(options); err == nil { // without a broker there is no one to tell
		mesh.Close(ending)
	}
}

// runOrResume runs or resumes the scenario.
func (a *app) runOrResume(ctx context.Context, runner *experiment.Runner, conn *brokerConnection, args []string, f *coordinatorFlags) error {
	if compose.Inside() {
		if f.filesErr != nil {
			return f.filesErr
		}
		// The password can be read only while we are still root.
		if err := conn.endpoint.AwaitPassword(ctx, logs.New(runner.Mesh.Logs, runner.Mesh.Name, logs.Coordinator)); err != nil {
			return err
		}
		if err := compose.BecomeOwner(); err != nil {
			return err
		}
		if err := errors.Join(a.fetchFiles(args, f), f.files.Done()); err != nil {
			return err
		}
	}
	if f.resume != "" {
		return a.takeOver(ctx, runner, f.resume)
	}
	err := a.runOnce(ctx, runner, args, f)
	if compose.Inside() && errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w\nUnder Compose, files must lie in the scenario's folder, or for a path like ./a/b.yaml in that of the compose file", err)
	}
	return err
}
