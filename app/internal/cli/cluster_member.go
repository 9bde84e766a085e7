package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/psimesh/psimesh/app/internal/launch"
	"github.com/psimesh/psimesh/app/internal/metrics"
	"github.com/psimesh/psimesh/deploy"
	"github.com/psimesh/psimesh/internal/membership"
	"github.com/psimesh/psimesh/proto"
)

// memberFlags are what a host and the observer have in common.
type memberFlags struct {
	nats       natsFlags
	supervised bool
	hostsHere  int
	serviceFlags
}

func (f *memberFlags) register(cmd *cobra.Command) {
	f.nats.register(cmd)
	f.serviceFlags.register(cmd)
	cmd.Flags().IntVar(&f.hostsHere, "hosts-here", 1, "`N` hosts run on this machine, so use only that share of its cores")
	cmd.Flags().BoolVar(&f.supervised, "supervised", false, "be a child of --processes")
	cmd.Flags().Lookup("supervised").Hidden = true
}

func (a *app) agentCommand() *cobra.Command {
	var flags memberFlags
	var slot int
	cmd := &cobra.Command{
		Use:   "agent",
		Short: "Host some of a coordinator's agents",
		Long: `Host some of a coordinator's agents. It takes a free slot, or waits as a spare; all else comes over the broker.
It waits for the broker and the coordinator, and exits with 0 once the run has ended, however it did.`,
		Example: "  psimesh agent --nats nats://broker:4222 --password-file credentials/agent/password",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !cmd.Flags().Changed("slot") {
				return a.serveMember(cmd.Context(), proto.Spare, &flags)
			}
			if slot < 0 {
				return errors.New("--slot counts from 0")
			}
			return a.serveMember(cmd.Context(), proto.Member(slot), &flags)
		},
	}
	cmd.Flags().IntVar(&slot, "slot", 0, "be host number `N`, from 0 to one less than the coordinator's --hosts (default: any that is free)")
	flags.register(cmd)
	return cmd
}

func (a *app) observerCommand() *cobra.Command {
	var flags memberFlags
	cmd := &cobra.Command{
		Use:   "observer",
		Short: "Be the observer of a coordinator's scenario",
		Long: `Be the observer of a coordinator's scenario. It is needed only if the scenario has one.
It waits for the broker and the coordinator, and exits with 0 once the run has ended, however it did.`,
		Example: "  psimesh observer --nats nats://broker:4222 --password-file credentials/observer/password",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.serveMember(cmd.Context(), proto.Observer, &flags)
		},
	}
	flags.register(cmd)
	return cmd
}

func (a *app) serveMember(ctx context.Context, id proto.Member, flags *memberFlags) error {
	console, err := a.serviceConsole(&flags.serviceFlags)
	if err != nil {
		return err
	}
	if flags.hostsHere < 1 {
		return errors.New("--hosts-here must be at least 1")
	}
	var conn brokerConnection
	member := launch.Member{ID: id, Name: flags.nats.runName(), Kinds: a.kinds(), Tune: deploy.ShareMachine(flags.hostsHere), Counters: &membership.Counters{}}
	if flags.supervised {
		ctx, conn.endpoint, err = launch.Adopt(ctx)
	} else {
		member.Echo = console
		conn.endpoint, err = flags.nats.roleEndpoint(launch.RoleOf(id))
	}
	if err != nil {
		return err
	}
	sources := []metrics.Source{metrics.Connection(conn.state)}
	if id != proto.Observer {
		sources = append(sources, metrics.Host(member.Counters))
	}
	stopHealth, err := flags.serveHealth(conn.ready, sources...)
	if err != nil {
		return err
	}
	defer stopHealth()
	ending, err := member.Serve(ctx, func(log *zap.Logger) (*deploy.NATSBus, error) { return conn.dial(ctx, log) })
	_ = console.Sync()
	switch {
	case ctx.Err() != nil:
		return flags.stopped(ctx)
	case err != nil:
		return &exitError{exitFailed, err}
	case !flags.supervised:
		a.say(zap.InfoLevel, strings.TrimSuffix("the run has ended as "+ending.Status+": "+ending.Message, ": "))
	}
	return nil
}
