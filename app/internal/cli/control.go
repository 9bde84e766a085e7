package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/psimesh/psimesh/app/internal/launch"
	"github.com/psimesh/psimesh/app/internal/report"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/deploy/compose"
)

// control is a command that makes one request of a run.
type control struct {
	use, short, long string
	request          string
	body             any
	done             string // what the run then is
}

func (a *app) pauseCommand() *cobra.Command {
	return a.controlCommand(control{
		use: "pause", short: "Hold a run in lockstep where it is", request: launch.Pause, body: true, done: "paused",
		long: "The agents finish the rounds that they have been allowed, about a quarter of a second's worth. No result changes.",
	})
}

func (a *app) continueCommand() *cobra.Command {
	return a.controlCommand(control{
		use: "continue", short: "Let a paused run go on", request: launch.Pause, body: false, done: "running",
		long: "For a run that was stopped, use `psimesh resume`.",
	})
}

func (a *app) stopCommand() *cobra.Command {
	return a.controlCommand(control{
		use: "stop", short: "End a run with a checkpoint and its results so far", request: launch.Stop, body: true, done: "stopping",
		long: "Its hosts and its observer end too. `psimesh resume` goes on from there, also with a run of `rounds: forever`.",
	})
}

func (a *app) controlCommand(c control) *cobra.Command {
	var flags attachFlags
	cmd := &cobra.Command{
		Use:     c.use + " [DIR]",
		Short:   c.short,
		Long:    c.short + ".\n" + c.long,
		Example: fmt.Sprintf("  psimesh %s\n  psimesh %[1]s --name default --nats nats://broker:4222 --password-file credentials/operator/password", c.use),
		Args:    cobra.MaximumNArgs(1),
		PreRunE: folderArgument,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.control(cmd.Context(), c, &flags) },
	}
	flags.register(cmd)
	return cmd
}

func (a *app) control(ctx context.Context, c control, flags *attachFlags) error {
	// Under Compose this command would be killed with its container, if it waited for the end.
	awaitsEnd := c.request == launch.Stop && !flags.remote() && !compose.Inside()
	remote, err := flags.attach()
	if err != nil {
		return err
	}
	defer remote.Bus.Close()
	status, err := launch.Call[report.Status](ctx, remote, launch.Status, struct{}{})
	if err != nil {
		return err
	}
	if _, err := launch.Call[bool](ctx, remote, c.request, c.body); err != nil {
		return err
	}
	if awaitsEnd {
		c.done = "stopped"
		if err := awaitEnd(ctx, remote.Folder); err != nil {
			return err
		}
	}
	if a.json {
		return a.printJSON(map[string]string{"status": c.done, "scenario": status.Scenario, "folder": status.Folder})
	}
	_, err = fmt.Fprintln(a.stdout, printableLines(fmt.Sprintf("%s is %s, in %s", status.Scenario, c.done, status.Folder)))
	return err
}

// awaitEnd returns once no process writes to the folder, so that it can be read or resumed.
func awaitEnd(ctx context.Context, dir string) error {
	for result.Running(dir) {
		select {
		case <-time.After(20 * time.Millisecond):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
