package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/launch"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/section"
)

// placementFlags say where the roles live. None of them changes a result.
type placementFlags struct {
	transport, url             string
	patience, checkpointPeriod time.Duration
	viewFlags
}

func (f *placementFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.transport, "transport", launch.NATS, "carry messages over `nats` or memory")
	flags.StringVar(&f.url, "nats", "", "use the NATS server at `URL`, not the embedded one")
	flags.DurationVar(&f.patience, "host-timeout", launch.DefaultPatience, "fail once a host or the observer has been away this long")
	flags.DurationVar(&f.checkpointPeriod, "checkpoint-every", launch.DefaultCheckpointPeriod, "the least time between checkpoints")
	f.viewFlags.register(cmd)
}

// stage is where a command's runs take place. It starts with the first of them.
type stage struct {
	flags   *placementFlags
	options launch.Options
	display *display
	mesh    *launch.Mesh
}

// withStage calls use, and then tells the members how it went.
func (a *app) withStage(flags *placementFlags, use func(*stage) error) error {
	switch {
	case flags.transport != launch.NATS && flags.transport != launch.Memory:
		return section.Unknown("transport", flags.transport, []string{launch.NATS, launch.Memory})
	case flags.transport == launch.Memory && flags.url != "":
		return errors.New("--nats needs the nats transport")
	}
	display, err := a.newDisplay(&flags.viewFlags)
	if err != nil {
		return err
	}
	defer display.close()
	s := &stage{flags: flags, display: display, options: launch.Options{
		Kinds: a.kinds(), Transport: flags.transport, URL: flags.url, Logs: display.logs,
		Patience: flags.patience, CheckpointPeriod: flags.checkpointPeriod,
	}}
	err = use(s)
	if s.mesh != nil {
		ending := &proto.Ending{Status: result.Completed}
		if err != nil {
			ending = &proto.Ending{Status: result.Failed, Message: err.Error()}
		}
		s.mesh.Close(ending)
	}
	return err
}

// start makes the stage ready for p.
func (s *stage) start(_ context.Context, _ *planner.Plan) (err error) {
	if s.mesh == nil {
		if s.mesh, err = launch.Start(s.options); err != nil {
			return &exitError{exitFailed, err}
		}
	}
	return nil
}

func (s *stage) run(ctx context.Context, x launch.Experiment) (*result.Summary, result.Outcome) {
	return s.mesh.Run(ctx, x, s.display.watch)
}

// attachFlags find a running job.
type attachFlags struct{ dir string }

func (f *attachFlags) register(cmd *cobra.Command) {
	cmd.PersistentFlags().StringVar(&f.dir, "run", result.Latest, "the run's folder, `DIR`")
}

// attach connects to the job. Close its Bus when done.
func (f *attachFlags) attach() (*launch.Remote, error) { return launch.Attach(f.dir) }
