package cli

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/psimesh/psimesh/app/internal/compare"
	"github.com/psimesh/psimesh/app/internal/launch"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/deploy"
	"github.com/psimesh/psimesh/deploy/compose"
)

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
	access.Broker, err = f.endpoint(access.Broker)
	if f.given.URLs == "" {
		access.Broker.URLs = urls
	}
	return access, err
}

// folderArgument lets an argument stand for --run.
func folderArgument(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	return cmd.PersistentFlags().Set("run", args[0])
}

// attached makes a command's RunE of a function that talks to the job.
func attached(job *attachFlags, use func(context.Context, *launch.Remote, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		remote, err := job.attach()
		if err != nil {
			return err
		}
		defer remote.Bus.Close()
		return use(cmd.Context(), remote, args)
	}
}
