package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/psimesh/psimesh/app/internal/experiment"
	"github.com/psimesh/psimesh/app/internal/launch"
	"github.com/psimesh/psimesh/deploy"
	"github.com/psimesh/psimesh/deploy/compose"
	"github.com/psimesh/psimesh/internal/logs"
	"github.com/psimesh/psimesh/proto"
)

// maxRemoteHosts bounds what a mistyped --hosts can allocate.
const maxRemoteHosts = 100_000

type coordinatorFlags struct {
	run    runFlags
	stage  stageFlags
	hosts  int
	resume string
	linger time.Duration
	health healthFlags
	// Under Compose, one of these is set.
	files    *compose.Files
	filesErr error
	// misread is set if some flag could not be parsed.
	misread error
}

func (f *coordinatorFlags) check(args []string) error {
	switch {
	case f.misread != nil:
		return f.misread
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
for them, and alone reads the scenario's files and writes the results. Its exit code is that of run.`,
		Example: `  psimesh coordinator mine.yaml --hosts 3 --nats nats://broker:4222 --password-file credentials/coordinator/password
  psimesh coordinator --resume runs/latest --hosts 3 --nats nats://broker:4222 --creds me.creds`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.coordinate(cmd.Context(), args, &f) },
	}
	flags := cmd.Flags()
	flags.IntVar(&f.hosts, "hosts", 1, "spread the agents over `N` hosts, in the slots from 0")
	flags.StringVar(&f.resume, "resume", "", "finish the run in `DIR`, on any number of hosts")
	flags.DurationVar(&f.linger, "linger", 2*time.Second, "at the end, wait this long for roles that have yet to hear of it")
	f.run.register(cmd)
	f.stage.register(cmd)
	f.health.register(cmd)
	if compose.Inside() {
		cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
			// Parsing stopped at the bad flag, and later ones say how to reach the other roles.
			for _, arg := range a.args {
				_ = cmd.Flags().Parse([]string{arg})
			}
			f.misread = flagError(cmd, err)
			return a.coordinate(cmd.Context(), nil, &f)
		})
	}
	return cmd
}

func (a *app) coordinate(ctx context.Context, args []string, f *coordinatorFlags) (err error) {
	var l link
	if l.endpoint, err = f.stage.nats.roleEndpoint(deploy.Coordinator); err != nil {
		return err
	}
	// Whoever mistypes a flag by hand types it again, so the other roles may wait on. Compose does not.
	final := compose.Inside()
	defer func() {
		if f.files != nil {
			defer f.files.Close() //nolint:errcheck // it only lets that container end
		}
		if final && !l.dialling.Load() {
			err = keepCause(ctx, err)
			a.callOff(ctx, l.endpoint, f, endingOf(err))
		}
	}()
	if compose.Inside() {
		// This comes first, since that container ends only once a coordinator has come and gone.
		f.files, f.filesErr = compose.DialFiles(ctx)
	}
	if err := f.check(args); err != nil {
		return err
	}
	stopHealth, err := f.health.serveHealth(l.healthy)
	if err != nil {
		return err
	}
	defer stopHealth()

	return a.useStage(&experiment.Runner{Mesh: f.options(ctx, &l)}, &f.stage, func(runner *experiment.Runner) error {
		final = true
		return keepCause(ctx, a.lead(ctx, runner, &l, args, f))
	})
}

func (f *coordinatorFlags) options(ctx context.Context, l *link) launch.Options {
	return launch.Options{Name: f.stage.nats.runName(), Broker: l.endpoint, Hosts: min(f.hosts, maxRemoteHosts), RemoteMembers: &launch.RemoteMembers{
		Dial: func(log *zap.Logger) (*deploy.NATSBus, error) { return l.dial(ctx, log) }, Linger: f.linger,
	}}
}

// keepCause settles the exit code now. Compose may signal us once the other roles
// have left, which must not pass for an interruption.
func keepCause(ctx context.Context, err error) error {
	if err != nil && exitCodeOf(err) == 0 && ctx.Err() == nil {
		return &exitError{exitBadInput, err}
	}
	return err
}

// callOff tells the other roles that it is over, though nothing was run.
func (a *app) callOff(ctx context.Context, endpoint deploy.Endpoint, f *coordinatorFlags, ending *proto.Ending) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), f.linger)
	defer cancel()
	console := logs.NewConsole(a.stderr, zap.InfoLevel)
	defer console.Sync() //nolint:errcheck // there is nowhere left to report it
	options := f.options(ctx, &link{endpoint: endpoint})
	options.Logs = &logs.Hub{Console: console}
	if mesh, err := launch.Start(options); err == nil { // without a broker there is no one to tell
		mesh.Close(ending)
	}
}

// lead runs or resumes the scenario.
func (a *app) lead(ctx context.Context, runner *experiment.Runner, l *link, args []string, f *coordinatorFlags) error {
	if compose.Inside() {
		if f.filesErr != nil {
			return f.filesErr
		}
		// The password can be read only while we are still root.
		if err := l.endpoint.AwaitPassword(ctx, logs.New(runner.Mesh.Logs, runner.Mesh.Name, logs.Coordinator)); err != nil {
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
		return a.resume(ctx, runner, f.resume)
	}
	err := a.runScenario(ctx, runner, args, &f.run)
	if compose.Inside() && errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w\nUnder Compose, files must lie in the scenario's folder, or for a path like ./a/b.yaml in that of the compose file", err)
	}
	return err
}
