package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/psimesh/psimesh/app/internal/metrics"
	"github.com/psimesh/psimesh/deploy"
	"github.com/psimesh/psimesh/internal/logs"
)

type brokerFlags struct {
	deploy.BrokerConfig
	credentials, until string
	serviceFlags
}

func (a *app) brokerCommand() *cobra.Command {
	var f brokerFlags
	cmd := &cobra.Command{
		Use:   "broker",
		Short: "Be the NATS server, with a password and rights for each role",
		Long: `Be the NATS server, with a password and rights for each role. The passwords are drawn
once and kept in DIR/<role>/password, for the roles coordinator, agent, observer and operator.`,
		Example: `  psimesh broker
  psimesh broker --listen 0.0.0.0:4222 --tlscert broker.pem --tlskey broker.key
  psimesh broker --listen 0.0.0.0:4222 --cluster 0.0.0.0:6222 --routes b:6222,c:6222`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.serveBroker(cmd.Context(), &f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.Listen, "listen", "127.0.0.1:4222", "accept clients at `ADDR`")
	flags.StringVar(&f.credentials, "credentials", "credentials", "keep the passwords in `DIR`")
	flags.StringVar(&f.Cluster, "cluster", "", "accept the other nodes of a cluster at `ADDR`; all need the same passwords")
	flags.StringSliceVar(&f.Routes, "routes", nil, "the other nodes' cluster addresses, `ADDR,ADDR`")
	flags.StringVar(&f.CertFile, "tlscert", "", "demand TLS of clients, with the certificate in `FILE`")
	flags.StringVar(&f.KeyFile, "tlskey", "", "the `FILE` of that certificate's key")
	flags.StringVar(&f.until, "until", "", "exit once the run of this `NAME` has ended")
	cmd.MarkFlagsRequiredTogether("tlscert", "tlskey")
	f.register(cmd)
	return cmd
}

func (a *app) serveBroker(ctx context.Context, f *brokerFlags) error {
	if len(f.Routes) > 0 && f.Cluster == "" {
		return errors.New("--routes needs --cluster")
	}
	console, err := a.serviceConsole(&f.serviceFlags)
	if err != nil {
		return err
	}
	defer console.Sync() //nolint:errcheck // there is nowhere left to report it
	if f.Secrets, err = deploy.KeepSecrets(f.credentials); err != nil {
		return err
	}
	f.Log = logs.New(console, f.until, logs.Broker)
	server, err := deploy.StartBroker(f.BrokerConfig)
	if err != nil {
		return err
	}
	defer server.Close()
	f.Log.Info("each role logs in with --password-file", zap.String("file", deploy.PasswordFile(f.credentials, "<role>")))
	stop, err := f.serveHealth(server.Ready, metrics.Broker(server))
	if err != nil {
		return err
	}
	defer stop()
	if f.until != "" {
		return cmp.Or(server.AwaitEnding(ctx, f.until), f.stopped(ctx))
	}
	<-ctx.Done()
	return f.stopped(ctx)
}
