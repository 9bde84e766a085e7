package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/psimesh/psimesh/app/internal/launch"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/deploy/natsbus"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/section"
)

const (
	// each asks for a host for each agent.
	each = "each"
	// maxHosts bounds the processes or containers of one machine.
	maxHosts = 1000
	// minPatience is long enough for one process to take over from another.
	minPatience = 2 * proto.TakeoverBeats * proto.HeartbeatPeriod
)

// stageFlags are what every command that coordinates runs has.
type stageFlags struct {
	patience, checkpointPeriod time.Duration
	nats                       natsFlags
	viewFlags
}

func (f *stageFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.DurationVar(&f.patience, "host-timeout", launch.DefaultPatience, "fail once a host or the observer has been away this long")
	flags.DurationVar(&f.checkpointPeriod, "checkpoint-every", launch.DefaultCheckpointPeriod, "the least time between checkpoints")
	f.nats.register(cmd)
	f.viewFlags.register(cmd)
}

// placementFlags say where the roles live. None of them changes a result.
type placementFlags struct {
	transport, processes string
	stageFlags
}

func (f *placementFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.transport, "transport", launch.NATS, "carry messages over `nats` or memory")
	flags.StringVar(&f.processes, "processes", "", "spread the agents over `N` processes, or give one to each (default: all in this one)")
	f.stageFlags.register(cmd)
}

// hostCount is a number of hosts, as --processes and --hosts take it.
type hostCount struct {
	flag   string
	number int // 0: one for each agent
}

func parseHosts(flag, text string) (hostCount, error) {
	if text == each {
		return hostCount{flag: flag}, nil
	}
	number, err := strconv.Atoi(text)
	if err != nil || number < 1 || number > maxHosts {
		return hostCount{}, fmt.Errorf("%s takes a number from 1 to %d, or %q; not %q", flag, maxHosts, each, text)
	}
	return hostCount{flag, number}, nil
}

// of returns the hosts for so many agents. None is left without one.
func (c hostCount) of(agents int) (int, error) {
	switch {
	case c.number > 0:
		return min(c.number, agents), nil
	case agents > maxHosts:
		return 0, fmt.Errorf("%s %s would start %d hosts on one machine, and the limit is %d; give a number", c.flag, each, agents, maxHosts)
	}
	return agents, nil
}

// stage is where a command's runs take place. It starts with the first of them.
type stage struct {
	options   launch.Options
	processes *hostCount // nil unless the members are child processes
	display   *display
	mesh      *launch.Mesh
}

// withStage calls use with a stage on this machine.
func (a *app) withStage(flags *placementFlags, use func(*stage) error) (err error) {
	s := &stage{options: launch.Options{Transport: flags.transport, Name: flags.nats.name}}
	switch {
	case flags.transport != launch.NATS && flags.transport != launch.Memory:
		return section.Unknown("transport", flags.transport, []string{launch.NATS, launch.Memory})
	case flags.transport == launch.Memory && flags.nats.given.URLs != "":
		return errors.New("--nats needs the nats transport")
	case flags.transport == launch.Memory && flags.processes != "":
		return errors.New("--processes needs the nats transport")
	case flags.transport == launch.NATS:
		if s.options.Broker, err = flags.nats.endpoint(natsbus.Endpoint{}); err != nil {
			return err
		}
	}
	if flags.processes != "" {
		count, err := parseHosts("--processes", flags.processes)
		if err != nil {
			return err
		}
		s.processes = &count
	}
	return a.useStage(s, &flags.stageFlags, use)
}

// useStage calls use, and then tells the members how it went.
func (a *app) useStage(s *stage, flags *stageFlags, use func(*stage) error) (err error) {
	if flags.patience < minPatience {
		return fmt.Errorf("--host-timeout must be at least %v, or a pause would pass for a death", minPatience)
	}
	if flags.checkpointPeriod <= 0 {
		return errors.New("--checkpoint-every must be more than 0")
	}
	if s.display, err = a.newDisplay(&flags.viewFlags); err != nil {
		return err
	}
	defer s.display.close()
	s.options.Kinds, s.options.Logs = a.kinds(), s.display.logs
	s.options.Patience, s.options.CheckpointPeriod = flags.patience, flags.checkpointPeriod
	err = use(s)
	s.close(endingOf(err))
	return err
}

func endingOf(err error) *proto.Ending {
	exit, _ := errors.AsType[*exitError](err)
	switch {
	case err == nil:
		return &proto.Ending{Status: result.Completed}
	case exit != nil && exit.code == exitUnmet:
		return &proto.Ending{Status: result.Completed, Message: err.Error()}
	case exit != nil && exit.code == exitInterrupted, errors.Is(err, context.Canceled):
		return &proto.Ending{Status: result.Interrupted}
	}
	return &proto.Ending{Status: result.Failed, Message: err.Error()}
}

func (s *stage) close(ending *proto.Ending) {
	if s.mesh != nil {
		s.mesh.Close(ending)
		s.mesh = nil
	}
}

// start makes the stage ready for p.
func (s *stage) start(ctx context.Context, p *planner.Plan) (err error) {
	if s.processes != nil {
		if err := s.fitChildren(p); err != nil {
			return err
		}
	}
	if s.mesh == nil {
		if s.mesh, err = launch.Start(s.options); err != nil {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return &exitError{exitFailed, err}
		}
	}
	if p.Observer != nil {
		s.mesh.WarnIfUnguarded()
	}
	return nil
}

// fitChildren keeps the processes of the run before if they will do for p.
func (s *stage) fitChildren(p *planner.Plan) (err error) {
	children := &launch.Children{Observer: p.Observer != nil, Output: s.display.stderr}
	if s.display.allowExec {
		children.Flags = []string{"--allow-exec"}
	}
	if s.options.Hosts, err = s.processes.of(len(p.Agents)); err != nil {
		return err
	}
	s.options.Children = children
	if m := s.mesh; m != nil && (m.Hosts != s.options.Hosts || children.Observer && !m.Children.Observer || m.Broken()) {
		s.close(endingOf(nil))
	}
	return nil
}

func (s *stage) run(ctx context.Context, x launch.Experiment) *result.Summary {
	if s.mesh.Hosts > 1 {
		_ = s.mesh.WritePlacement(x) // a convenience; a disk that fails fails the run too
	}
	summary, _ := s.mesh.Run(ctx, x, s.display.watch)
	return summary
}
