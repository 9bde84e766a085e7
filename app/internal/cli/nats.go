package cli

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"github.com/psimesh/psimesh/deploy"
	"github.com/psimesh/psimesh/proto"
)

// defaultName lets roles that are started by hand find each other.
const defaultName = "default"

// natsFlags say where an outside broker is, how to get in, and which run on it is meant.
// They and their variables are named as in the nats command.
type natsFlags struct {
	given deploy.Endpoint
	name  string
}

func (f *natsFlags) register(cmd *cobra.Command) {
	flags, e := cmd.PersistentFlags(), &f.given
	flags.StringVar(&e.URLs, "nats", "", "use the broker at `URL`, or at several with commas between ($NATS_URL)")
	flags.StringVar(&f.name, "name", "", "the run's `NAME` on that broker, which keeps runs apart")
	flags.StringVar(&e.User, "user", "", "log in as `USER`, with $NATS_PASSWORD or --password-file ($NATS_USER)")
	flags.StringVar(&e.PasswordFile, "password-file", "", "read the password from `FILE`")
	flags.StringVar(&e.CredsFile, "creds", "", "log in with a NATS credentials `FILE` ($NATS_CREDS)")
	flags.StringVar(&e.NKeyFile, "nkey", "", "log in with an NKey seed `FILE` ($NATS_NKEY)")
	flags.StringVar(&e.CertFile, "tlscert", "", "show the TLS certificate in `FILE` ($NATS_CERT)")
	flags.StringVar(&e.KeyFile, "tlskey", "", "the `FILE` of that certificate's key ($NATS_KEY)")
	flags.StringVar(&e.CAFile, "tlsca", "", "trust the certificate authority in `FILE` ($NATS_CA)")
	flags.BoolVar(&e.TLSFirst, "tlsfirst", false, "shake hands for TLS before the broker's greeting")
}

// endpoint takes each setting from the flags, else the environment, else
// defaults. It has no URLs if none of them names a broker.
func (f *natsFlags) endpoint(defaults deploy.Endpoint) (deploy.Endpoint, error) {
	e := deploy.Endpoint{
		URLs:         cmp.Or(f.given.URLs, os.Getenv("NATS_URL"), defaults.URLs),
		User:         cmp.Or(f.given.User, os.Getenv("NATS_USER"), defaults.User),
		Token:        os.Getenv("NATS_TOKEN"),
		PasswordFile: cmp.Or(f.given.PasswordFile, defaults.PasswordFile),
		CredsFile:    cmp.Or(f.given.CredsFile, os.Getenv("NATS_CREDS"), defaults.CredsFile),
		NKeyFile:     cmp.Or(f.given.NKeyFile, os.Getenv("NATS_NKEY"), defaults.NKeyFile),
		CertFile:     cmp.Or(f.given.CertFile, os.Getenv("NATS_CERT"), defaults.CertFile),
		KeyFile:      cmp.Or(f.given.KeyFile, os.Getenv("NATS_KEY"), defaults.KeyFile),
		CAFile:       cmp.Or(f.given.CAFile, os.Getenv("NATS_CA"), defaults.CAFile),
		TLSFirst:     f.given.TLSFirst || defaults.TLSFirst,
	}
	if e.PasswordFile == "" {
		e.Password = os.Getenv("NATS_PASSWORD")
	}
	if _, err := proto.NewSubjects(f.runName()); err != nil || e.URLs == "" {
		return e, err
	}
	return e, e.Normalise()
}
