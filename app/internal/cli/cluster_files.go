package cli

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/psimesh/psimesh/deploy/compose"
	"github.com/psimesh/psimesh/proto/section"
)

func serveFilesCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "serve-files",
		Short:  "Under Compose, hand the coordinator its scenario and the files that it names",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE:   func(cmd *cobra.Command, _ []string) error { return compose.ServeFiles(cmd.Context()) },
	}
}

// fetchFiles gets the scenario that args name, with its files, into the
// coordinator's container, and puts its path there in args.
func (a *app) fetchFiles(args []string, f *coordinatorFlags) (err error) {
	if f.resume != "" || len(args) == 0 {
		return nil
	}
	if args[0], err = f.files.Scenario(args[0]); err != nil {
		return err
	}
	_, grid, err := f.run.open(args)
	if err != nil {
		return err
	}
	var failures error
	fetch := func(file section.File) string {
		failures = errors.Join(failures, f.files.Fetch(string(file)))
		return ""
	}
	a.planner().EncodeRuns(io.Discard, grid, fetch)
	return failures
}
