package psimesh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/psimesh/psimesh/agent"
	"github.com/psimesh/psimesh/app"
)

// Options say where a run takes place, and what is kept. None changes a result.
type Options struct {
	// Out is the run folder, which must be new or empty. Without it nothing is
	// left on the disk, and no figures are drawn. Resume has no use for it.
	Out string
	// Transport is "nats", the default, or "memory", which is faster.
	Transport string
	// NATS is the URL of an outside broker, with any login. By default the broker is embedded.
	NATS string
	// Extensions are kinds of your own, which the scenario may then name.
	Extensions Extensions
	// AllowExec lets the scenario run the command of an exec task or strategy.
	AllowExec bool
	// Log, if set, gets every role's log as JSON lines. The run waits for it.
	Log io.Writer
}

// The ways in which a run that began can end badly, for [errors.Is]. The result
// is returned beside them. A run whose context ends returns the context's error.
var (
	ErrUnmet    = app.ErrUnmet    // a bound under the scenario's expect key does not hold
	ErrDiverged = app.ErrDiverged // unless the scenario expects that
	ErrFailed   = app.ErrFailed   // for a cause outside the scenario, such as a full disk
	ErrDiffers  = app.ErrDiffers  // a replay has another digest
)

// Run carries out a scenario of one run. Ending ctx interrupts it as Ctrl-C
// does, and so completes one with `rounds: forever`.
func Run(ctx context.Context, s *Scenario, options Options) (*Result, error) {
	return withRunner(ctx, options, func(runner *app.Runner, out string) (*Result, error) {
		written := s.clone()
		grid, err := written.Grid()
		if err != nil {
			return nil, err
		}
		if grid.Compares() {
			return nil, fmt.Errorf("%s is a comparison of %d runs; call Compare", written.Name, grid.Runs())
		}
		summary, err := runner.Run(ctx, written, out)
		if err != nil {
			return nil, err
		}
		return conclude(summary, options.Out != "", app.Judge)
	})
}

// Compare carries out every case, swept value and repeat of a scenario. Its
// error is the most severe of any run's.
func Compare(ctx context.Context, s *Scenario, options Options) (*Comparison, error) {
	return withRunner(ctx, options, func(runner *app.Runner, out string) (*Comparison, error) {
		c, err := runner.Compare(ctx, s.clone(), out)
		return concludeComparison(c, err, options.Out != "", app.JudgeComparison)
	})
}

// Resume finishes the run or the comparison in the folder dir. One that has ended is only read.
func Resume(ctx context.Context, dir string, options Options) (*Result, error) {
	options.Out = dir
	return withRunner(ctx, options, func(runner *app.Runner, _ string) (*Result, error) {
		if app.HoldsComparison(dir) {
			c, err := runner.ResumeComparison(ctx, dir)
			return resultOfComparison(concludeComparison(c, err, true, app.JudgeComparison))
		}
		summary, err := runner.Resume(ctx, dir)
		if err != nil {
			return nil, err
		}
		return conclude(summary, true, app.Judge)
	})
}

// Replay computes the run or the comparison in the folder dir again, and returns
// [ErrDiffers] unless the digests are the same.
func Replay(ctx context.Context, dir string, options Options) (*Result, error) {
	return withRunner(ctx, options, func(runner *app.Runner, out string) (*Result, error) {
		if app.HoldsComparison(dir) {
			c, err := runner.ReplayComparison(ctx, dir, options.Out)
			return resultOfComparison(concludeComparison(c, err, options.Out != "", app.JudgeReplayedComparison))
		}
		summary, err := runner.Replay(ctx, dir, out)
		if err != nil {
			return nil, err
		}
		return conclude(summary, options.Out != "", app.JudgeReplay)
	})
}

// withRunner gives do a runner of its own, and a folder, which is temporary unless the options name one.
func withRunner[T any](ctx context.Context, options Options, do func(runner *app.Runner, out string) (*T, error)) (*T, error) {
	kinds := agent.AllKinds(options.Extensions.kinds(), options.AllowExec)
	runner, err := app.NewRunner(kinds, options.Transport, options.NATS, options.Log)
	if err != nil {
		return nil, err
	}
	out := options.Out
	if out == "" {
		if out, err = os.MkdirTemp("", "psimesh-"); err != nil {
			return nil, err
		}
		defer os.RemoveAll(out) //nolint:errcheck // scratch
		runner.SkipFigures = true
	}
	defer runner.Close(nil)
	value, err := do(runner, out)
	if errors.Is(err, app.ErrInterrupted) && ctx.Err() != nil {
		err = fmt.Errorf("%w: %w", app.ErrInterrupted, ctx.Err())
	}
	return value, err
}
