package cli

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/psimesh/psimesh/deploy"
	"github.com/psimesh/psimesh/internal/logs"
	"github.com/psimesh/psimesh/internal/transport"
)

func (a *app) clusterCommands() []*cobra.Command {
	return []*cobra.Command{
		a.brokerCommand(), a.coordinatorCommand(), a.agentCommand(), a.observerCommand(), a.composeCommand(), healthCommand(), serveFilesCommand(),
	}
}

// roleEndpoint is where a role command connects: by default a broker on this
// machine, as the user that our broker has for the role.
func (f *natsFlags) roleEndpoint(role string) (deploy.Endpoint, error) {
	return f.endpoint(deploy.Endpoint{URLs: nats.DefaultURL, User: role})
}

func (f *natsFlags) runName() string { return cmp.Or(f.name, defaultName) }

// brokerConnection is a role's connection to the broker, which its health depends on.
type brokerConnection struct {
	endpoint deploy.Endpoint
	bus      atomic.Pointer[deploy.NATSBus]
	dialling atomic.Bool
}

func (conn *brokerConnection) dial(ctx context.Context, log *zap.Logger) (*deploy.NATSBus, error) {
	conn.dialling.Store(true)
	bus, err := conn.endpoint.Await(ctx, log)
	conn.bus.Store(bus)
	return bus, err
}

// state counts a coordinator that is still planning as without a broker.
func (conn *brokerConnection) state() transport.Link {
	if bus := conn.bus.Load(); bus != nil {
		return bus.Link()
	}
	return transport.Link{Down: "it has yet to reach the broker at " + conn.endpoint.URLs}
}

// ready is nil too for a coordinator that is still planning.
func (conn *brokerConnection) ready() error {
	state := conn.state()
	if cause := cmp.Or(state.Refusal, state.Down); cause != "" && conn.dialling.Load() {
		return errors.New(cause)
	}
	return nil
}

// serviceFlags are for the roles that show nothing but their logs.
type serviceFlags struct {
	logLevel     string
	failOnSignal bool
	healthFlags
}

func (f *serviceFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.logLevel, "log-level", "info", "print the logs from this `LEVEL` up: debug, info, warn or error")
	cmd.Flags().BoolVar(&f.failOnSignal, "fail-on-signal", false, "exit with 130 on SIGTERM or Ctrl-C, for a supervisor that takes 0 for the end of the run")
	f.healthFlags.register(cmd)
	registerLogFormat(cmd)
}

// stopped returns the error of a service that a signal may have ended. By default that is no failure.
func (f *serviceFlags) stopped(ctx context.Context) error {
	if f.failOnSignal {
		return ctx.Err()
	}
	return nil
}

func (a *app) serviceConsole(flags *serviceFlags) (*logs.Console, error) {
	level, err := logs.ParseLevel(flags.logLevel)
	return a.newConsole(level), err
}
