package cli

import (
	"cmp"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/psimesh/psimesh/app/internal/compare"
	"github.com/psimesh/psimesh/app/internal/launch"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/deploy"
	"github.com/psimesh/psimesh/deploy/compose"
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

// attachFlags find a running job: by its folder, or by its broker and name.
type attachFlags struct {
	dir string
	natsFlags
	dirGiven func() bool
}

func (f *attachFlags) register(cmd *cobra.Command) {
	f.dirGiven = func() bool { return cmd.PersistentFlags().Changed("run") }
	cmd.PersistentFlags().StringVar(&f.dir, "run", result.Latest, "the run's folder, `DIR`")
	f.natsFlags.register(cmd)
}

// remote reports whether the flags mean a job other than the one in the folder.
func (f *attachFlags) remote() bool {
	local, _ := launch.ReadAccess(compare.Current(f.dir)) // without one, it differs from any that is named
	named, err := f.endpoint(deploy.Endpoint{})
	switch {
	case f.dirGiven():
		return false
	case f.name != "" && f.name != local.Name:
		return true
	case f.given.URLs != "":
		return err != nil || named.URLs != local.Broker.URLs
	}
	// NATS_URL alone counts only where there is no run folder at all.
	_, missing := os.Stat(f.dir)
	return missing != nil && named.URLs != ""
}

// attach connects to the job. Close its Bus when done.
func (f *attachFlags) attach() (*launch.Remote, error) {
	access, err := f.access()
	if err == nil && compose.Inside() {
		// What the command goes on to write must not belong to root.
		err = errors.Join(access.Broker.ReadPassword(), compose.BecomeOwner())
	}
	if err != nil {
		return nil, err
	}
	remote, err := access.Attach()
	if err != nil && access.InCompose && !compose.Inside() {
		return nil, errors.New("this run's broker is inside docker compose; put `docker compose exec coordinator` before the command")
	}
	return remote, err
}

func (f *attachFlags) access() (access launch.Access, err error) {
	if f.remote() {
		access.Name = f.runName()
		access.Broker, err = f.roleEndpoint(deploy.Operator)
		return access, err
	}
	if access, err = launch.ReadAccess(compare.Current(f.dir)); err != nil || access.Broker.Password != "" {
		return access, err
	}
	// The folder knows the outside broker, but keeps no secret of it.
	urls := access.Broker.URLs
	if access.Broker, err = f.endpoint(access.Broker); f.given.URLs == "" {
		access.Broker.URLs = urls
	}
	return access, err
}
