package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"go.uber.org/zap"

	"github.com/psimesh/psimesh/app/internal/compare"
	"github.com/psimesh/psimesh/app/internal/experiment"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/deploy/compose"
)

// errSecondCoordinator leaves the members alone, since they are the first one's.
var errSecondCoordinator = errors.New("another coordinator has this run")

// suspended reports whether a supervisor has ended this process, and so may start it again.
func suspended(ctx context.Context) bool {
	cause := context.Cause(ctx)
	return cause != nil && strings.HasPrefix(cause.Error(), syscall.SIGTERM.String())
}

// runOnce runs the scenario, unless this very command has begun it before. Then it finishes that run.
func (a *app) runOnce(ctx context.Context, runner *experiment.Runner, args []string, f *coordinatorFlags) error {
	s, grid, err := f.run.open(args)
	if err != nil {
		return err
	}
	job, another := f.coordination.nats.runName(), "give another --out or --name"
	if compose.Inside() {
		// The container's id, which lasts until `down`.
		job, _ = os.Hostname()
		another = "use `docker compose down`, and then `up`"
	}
	runner.Command = a.planner().Fingerprint(job, s, grid)
	dir := result.FindCommand(runner.Command, f.run.out)
	if dir == "" {
		return a.runScenario(ctx, runner, s, grid, f.run.out)
	}
	if summary, err := result.ReadSummary(dir); err == nil && summary.Final() {
		a.say(zap.InfoLevel, fmt.Sprintf("This command has finished its run, in %s. For a new one, %s.", dir, another))
		return a.conclude(summary, experiment.Judge)
	}
	a.say(zap.InfoLevel, fmt.Sprintf("This command has begun its work before, and takes it up in %s. For a new run, %s.", dir, another))
	return a.takeOver(ctx, runner, dir)
}

// takeOver resumes a run, unless another process has it.
func (a *app) takeOver(ctx context.Context, runner *experiment.Runner, dir string) error {
	err := a.resume(ctx, runner, dir)
	if !runner.Started() && err != nil && (result.Running(dir) || result.Running(compare.Current(dir))) {
		return fmt.Errorf("%w: %w", errSecondCoordinator, err)
	}
	return err
}
