package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/psimesh/psimesh/app/internal/experiment"
	"github.com/psimesh/psimesh/app/internal/launch"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/deploy"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/section"
)

const (
	// each asks for a host for each agent.
	each = "each"
	// maxHosts bounds the processes or containers of one machine.
	maxHosts = 1000
	// minHostTimeout is long enough for one process to take over from another.
	minHostTimeout = 2 * proto.TakeoverBeats * proto.HeartbeatPeriod
)

// coordinationFlags are what every command that coordinates runs has.
type coordinationFlags struct {
	hostTimeout, checkpointPeriod time.Duration
	nats                          natsFlags
	viewFlags
}

func (f *coordinationFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.DurationVar(&f.hostTimeout, "host-timeout", launch.DefaultHostTimeout, "fail once a host or the observer has been away this long")
	flags.DurationVar(&f.checkpointPeriod, "checkpoint-every", launch.DefaultCheckpointPeriod, "the least time between checkpoints")
	f.nats.register(cmd)
	f.viewFlags.register(cmd)
}

// placementFlags say where the roles live. None of them changes a result.
type placementFlags struct {
	transport, processes string
	// ownBroker leaves $NATS_URL aside, so that only --nats chooses an outside broker.
	ownBroker bool
	coordinationFlags
}

func (f *placementFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.transport, "transport", launch.NATS, "carry messages over `nats` or memory")
	flags.StringVar(&f.processes, "processes", "", "spread the agents over `N` processes, or give one to each (default: all in this one)")
	f.coordinationFlags.register(cmd)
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

// withLocalRunner calls use with a runner on this machine.
func (a *app) withLocalRunner(flags *placementFlags, use func(*experiment.Runner) error) (err error) {
	runner := &experiment.Runner{Mesh: launch.Options{Transport: flags.transport, Name: flags.nats.name}}
	switch {
	case flags.transport != launch.NATS && flags.transport != launch.Memory:
		return section.Unknown("transport", flags.transport, []string{launch.NATS, launch.Memory})
	case flags.transport == launch.Memory && flags.nats.given.URLs != "":
		return errors.New("--nats needs the nats transport")
	case flags.transport == launch.Memory && flags.processes != "":
		return errors.New("--processes needs the nats transport")
	case flags.transport == launch.NATS && (!flags.ownBroker || flags.nats.given.URLs != ""):
		if runner.Mesh.Broker, err = flags.nats.endpoint(deploy.Endpoint{}); err != nil {
			return err
		}
	}
	if flags.processes != "" {
		count, err := parseHosts("--processes", flags.processes)
		if err != nil {
			return err
		}
		runner.Processes = &experiment.Processes{Hosts: count.of, Output: a.stderr}
		if a.allowExec {
			runner.Processes.Flags = []string{"--allow-exec"}
		}
	}
	return a.withDisplay(runner, &flags.coordinationFlags, use)
}

// withDisplay shows the runs that use makes, and then tells the members how it went.
func (a *app) withDisplay(runner *experiment.Runner, flags *coordinationFlags, use func(*experiment.Runner) error) error {
	if flags.hostTimeout < minHostTimeout {
		return fmt.Errorf("--host-timeout must be at least %v, or a pause would be taken for a crash", minHostTimeout)
	}
	if flags.checkpointPeriod <= 0 {
		return errors.New("--checkpoint-every must be more than 0")
	}
	display, err := a.newDisplay(&flags.viewFlags)
	if err != nil {
		return err
	}
	defer display.close()
	runner.Mesh.Kinds = a.kinds()
	runner.Mesh.Logs = display.logs
	runner.Mesh.HostTimeout = flags.hostTimeout
	runner.Mesh.CheckpointPeriod = flags.checkpointPeriod
	runner.Solving = a.solveProgress()
	runner.Remark = func(text string) { fmt.Fprintln(a.stderr, printableLines(text)) }
	runner.Starting = func(caption string) { display.caption = caption }
	runner.Finished = display.finished
	runner.Watch = display.watch
	err = use(runner)
	runner.Close(endingOf(err))
	return err
}

func endingOf(err error) *proto.Ending {
	switch code := exitCodeOf(err); {
	case err == nil || code == exitPipeClosed:
		return &proto.Ending{Status: result.Completed}
	case code == exitUnmet:
		return &proto.Ending{Status: result.Completed, Message: err.Error()}
	case code == exitInterrupted || errors.Is(err, context.Canceled):
		return &proto.Ending{Status: result.Interrupted}
	}
	return &proto.Ending{Status: result.Failed, Message: strings.TrimPrefix(err.Error(), experiment.ErrFailed.Error()+": ")}
}
